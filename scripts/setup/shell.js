// Set-up runs before `npm install`, so this folder imports nothing from npm.
import { spawnSync } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const CACHE =
  process.env.SIGHTLINE_CACHE ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "sightline");

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

/** @param {string} message */
export function say(message) {
  console.error(`sightline: ${message}`);
}

/**
 * @param {string} name
 * @returns {string | undefined} the program's path, if it is on PATH
 */
export function which(name) {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return statSync(path).isFile();
      } catch {
        return false;
      }
    });
}

/**
 * Runs a program in the project's root. A quiet one shows its output only if it fails.
 * @param {string} program
 * @param {string[]} args
 * @param {{ env?: NodeJS.ProcessEnv, quiet?: boolean }} [options]
 */
export function run(program, args, { env, quiet = false } = {}) {
  const done = spawnSync(program, args, {
    cwd: ROOT,
    env: { ...process.env, ...env },
    stdio: quiet ? "pipe" : "inherit",
    encoding: "utf8",
    maxBuffer: 1 << 28,
  });
  if (done.status === 0) return;
  if (quiet) console.error(`${done.stdout ?? ""}${done.stderr ?? ""}`);
  throw new SetupError(
    `\`${[program, ...args].join(" ")}\` failed${done.error ? `: ${done.error.message}` : ""}`,
  );
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {string} what the program printed, or nothing if it is missing or fails
 */
export function output(program, args, env) {
  const done = spawnSync(program, args, { cwd: ROOT, encoding: "utf8", env: { ...process.env, ...env } });
  return done.status === 0 ? done.stdout : "";
}

/**
 * @param {string} name a program from the project's npm packages
 * @param {string[]} args
 * @param {Parameters<typeof run>[2]} [options]
 */
export function runPackage(name, args, options) {
  run(join(ROOT, "node_modules", ".bin", name), args, options);
}

/** @param {() => Promise<void>} script */
export async function main(script) {
  try {
    await script();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}
