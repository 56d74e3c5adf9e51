// Runs other programs for the build scripts, and reports progress and failures to the user.
// The scripts start before `npm install` has run, so nothing in this folder imports an npm package.

import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of the checkout. Every program runs there. */
export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The programs of the project's npm packages are in this folder. */
export const NPM_BIN = join(ROOT, "node_modules", ".bin");

/** The most that a program may print while its output is captured. */
export const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** A failure whose message is all that the user needs, so it is printed without a stack. */
export class SetupError extends Error {}

/**
 * @typedef {object} RunOptions
 * @property {NodeJS.ProcessEnv} [env] Variables to add to this process's own.
 * @property {boolean} [quiet] Shows the program's output only if it fails.
 */

/**
 * Prints a line of progress. It goes to stderr, because CMake reads the stdout of one script.
 * @param {string} message
 * @returns {void}
 */
export function log(message) {
  console.error(`sightline: ${message}`);
}

/** @returns {string[]} */
export function foldersOnPath() {
  return (process.env.PATH ?? "").split(delimiter);
}

/**
 * @param {string} path
 * @returns {boolean}
 */
export function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * @param {string} name
 * @returns {string | undefined} The program's path, if it is on PATH.
 */
export function which(name) {
  return foldersOnPath()
    .map((folder) => join(folder, name))
    .find(isExecutable);
}

/**
 * Runs a program to its end, and throws a SetupError if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {void}
 */
export function run(program, args, { env, quiet = false } = {}) {
  const result = spawnSync(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: quiet ? "pipe" : "inherit",
    encoding: "utf8",
    maxBuffer: MAX_OUTPUT_BYTES,
  });
  if (result.status === 0) return;
  if (quiet) console.error(`${result.stdout ?? ""}${result.stderr ?? ""}`);
  const command = [program, ...args].join(" ");
  const reason = result.error ? `: ${result.error.message}` : "";
  throw new SetupError(`\`${command}\` failed${reason}`);
}

/**
 * Runs a program of the project's npm packages, such as `vite`.
 * @param {string} name
 * @param {string[]} args
 * @param {RunOptions} [options]
 * @returns {void}
 */
export function runNpmProgram(name, args, options) {
  run(join(NPM_BIN, name), args, options);
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env] Variables to add to this process's own.
 * @returns {string} What the program printed, or "" if it is missing or fails.
 */
export function readOutput(program, args, env) {
  const result = spawnSync(program, args, { cwd: ROOT, encoding: "utf8", env: { ...process.env, ...env } });
  return result.status === 0 ? result.stdout : "";
}

/**
 * Runs one step of a script and prints its duration, so that a log shows where the time goes.
 * @template Result
 * @param {string} name
 * @param {() => Result | Promise<Result>} step
 * @returns {Promise<Result>}
 */
export async function timeStep(name, step) {
  const start = performance.now();
  try {
    return await step();
  } finally {
    const seconds = Math.round((performance.now() - start) / 1000);
    log(`${name} took ${seconds} s`);
  }
}

/**
 * Runs the body of a script. A SetupError becomes a message and the exit status 1.
 * @param {() => void | Promise<void>} body
 * @returns {Promise<void>}
 */
export async function runScript(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    log(error.message);
    process.exitCode = 1;
  }
}
