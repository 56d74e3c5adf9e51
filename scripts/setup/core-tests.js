import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { ROOT, SetupError } from "./shell.js";

/**
 * GoogleTest has one thread, so each core runs a share of the tests.
 * @param {string} folder a native build
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function runCoreTests(folder, env) {
  const shards = availableParallelism();
  /** @param {number} shard @returns {Promise<boolean>} */
  const passes = (shard) =>
    new Promise((resolve, reject) => {
      const share = { GTEST_TOTAL_SHARDS: String(shards), GTEST_SHARD_INDEX: String(shard) };
      spawn(`${folder}/core_tests`, ["--gtest_brief=1"], {
        cwd: ROOT,
        env: { ...process.env, ...env, ...share },
        stdio: "inherit",
      })
        .on("error", reject)
        .on("exit", (status) => resolve(status === 0));
    });
  const passed = await Promise.all(Array.from({ length: shards }, (_, shard) => passes(shard)));
  if (passed.includes(false)) throw new SetupError(`${folder}/core_tests failed`);
}
