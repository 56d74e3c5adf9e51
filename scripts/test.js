// Builds what the tests need and runs them: the C++ tests with CTest, the TypeScript tests with Vitest and
// the browser tests with Playwright.
//
//   npm test                       Runs the quick tests.
//   npm run test:full              Runs the slow tests: sanitizers, fuzzers, sweeps, oracles and most browser tests.
//   npm test -- FILE [OPTION...]   Runs the tests of one file. The options go to that file's test runner.

import { existsSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { relative, resolve } from "node:path";
import { ensureBrowser } from "./setup/browser.js";
import { buildNative, buildNativeProgram, buildSanitized } from "./setup/builds.js";
import { ensureNpmPackages } from "./setup/npm.js";
import { ensureOracles } from "./setup/oracles.js";
import { buildProduct } from "./setup/product.js";
import { ROOT, run, runNpmProgram, runScript, SetupError, timeStep } from "./setup/shell.js";
import { ensureSource } from "./setup/sources.js";
import { ensureTools } from "./setup/tools.js";

/**
 * @param {"native" | "sanitized"} preset
 * @param {string[]} [args]
 * @returns {void}
 */
function runCtest(preset, args = []) {
  run("ctest", ["--preset", preset, "--parallel", String(availableParallelism()), ...args]);
}

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {void}
 */
function runVitest(args, env) {
  ensureTools(["bzip2"]);
  runNpmProgram("vitest", ["run", ...args], { env });
}

/**
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} [env]
 * @returns {void}
 */
function runPlaywright(args, env) {
  ensureBrowser();
  runNpmProgram("playwright", ["test", ...args], { env });
}

/** @returns {Promise<NodeJS.ProcessEnv>} The variables that the tests in tests/oracles read. */
async function prepareOracleTests() {
  return {
    ...ensureOracles(),
    SIGHTLINE_LISTER: await buildNativeProgram("trc_pkt_lister"),
    SIGHTLINE_OPENCSD: await ensureSource("OPENCSD"),
  };
}

/** @returns {Promise<NodeJS.ProcessEnv>} The variables that the tests in tests/fuzz read. */
async function prepareFuzzTests() {
  ensureTools(["xz", "zstd"]);
  return { SIGHTLINE_FUZZERS: await buildSanitized() };
}

/** @returns {Promise<void>} */
async function runQuickTests() {
  await timeStep("building the product", buildProduct);
  await timeStep("building the C++ tests", buildNative);
  await timeStep("the C++ tests", () => runCtest("native"));
  await timeStep("the quick TypeScript tests", () => runVitest(["--project", "quick"]));
  await timeStep("the quick browser tests", () => runPlaywright(["--project", "quick"]));
}

/** @returns {Promise<void>} */
async function runSlowTests() {
  await timeStep("building the product", buildProduct);
  const env = {
    ...(await timeStep("getting the oracles", prepareOracleTests)),
    ...(await timeStep("building with sanitizers", prepareFuzzTests)),
  };
  await timeStep("the C++ tests with sanitizers", () => runCtest("sanitized"));
  await timeStep("the slow TypeScript tests", () => runVitest(["--project", "slow"], env));
  await timeStep("the slow browser tests", () => runPlaywright(["--project", "slow"], env));
}

/**
 * @param {string} file A file of GoogleTest tests.
 * @returns {string} A regular expression for CTest that matches the tests of the file's suites.
 */
function ctestPatternFor(file) {
  const declarations = readFileSync(resolve(ROOT, file), "utf8").matchAll(/^TEST(?:_F|_P)?\(\s*(\w+)/gm);
  const suites = new Set(Array.from(declarations, (match) => match[1]));
  // The name of a parameterized test begins with its instantiation, as in "Seeds/Suite.Test/0".
  return `(^|/)(${[...suites].join("|")})\\.`;
}

/**
 * @param {string} file Its path from the project's root.
 * @param {string[]} runnerArgs
 * @returns {Promise<void>}
 */
async function runTestFile(file, runnerArgs) {
  if (!existsSync(resolve(ROOT, file)) || !/(_test\.cpp|\.(test|spec)\.ts)$/.test(file)) {
    throw new SetupError(`${file} is not a test file. Name a *_test.cpp, a *.test.ts or a *.spec.ts.`);
  }
  if (file.endsWith(".cpp")) {
    await buildNative();
    runCtest("native", ["--tests-regex", ctestPatternFor(file), ...runnerArgs]);
    return;
  }

  // The tests of the build scripts are the only ones that never run the product.
  if (file.startsWith("tests/scripts/")) ensureNpmPackages();
  else await buildProduct();
  /** @type {NodeJS.ProcessEnv} */
  let env = {};
  if (file.startsWith("tests/oracles/")) env = await prepareOracleTests();
  if (file.startsWith("tests/fuzz/")) env = await prepareFuzzTests();

  if (file.endsWith(".spec.ts")) runPlaywright([file, ...runnerArgs], env);
  else runVitest([file, ...runnerArgs], env);
}

await runScript(async () => {
  const [first, ...rest] = process.argv.slice(2);
  if (first === undefined) {
    await runQuickTests();
  } else if (first === "--full") {
    await runSlowTests();
  } else {
    // npm changes to the project's root, and leaves the folder that the user was in in INIT_CWD.
    const path = resolve(process.env.INIT_CWD ?? ".", first);
    await runTestFile(relative(ROOT, path), rest);
  }
});
