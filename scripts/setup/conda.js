// Installs packages of conda-forge into the cache. This needs no root, and works on any system with a conda
// client.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { CACHE, installOnce, isInstalled } from "./cache.js";
import { log, run, which } from "./shell.js";

/**
 * @param {string} name The name of the environment's folder in the cache.
 * @returns {string | undefined} The environment's `bin` folder, if the environment is installed.
 */
export function findCondaEnvironment(name) {
  const prefix = join(CACHE, name);
  return isInstalled(prefix) ? join(prefix, "bin") : undefined;
}

/**
 * @param {string} name The name of the environment's folder in the cache.
 * @param {string[]} packages Each may carry a version, as in "clang=19".
 * @returns {string | undefined} The environment's `bin` folder, or undefined on a machine without a conda client.
 */
export function ensureCondaEnvironment(name, packages) {
  const client = which("micromamba") ?? which("mamba") ?? which("conda");
  if (client) {
    const prefix = join(CACHE, name);
    installOnce(prefix, () => {
      log(`installing ${packages.join(", ")} from conda-forge into ${prefix}`);
      rmSync(prefix, { recursive: true, force: true });
      const args = ["create", "-y", "-p", prefix, "--override-channels", "-c", "conda-forge", ...packages];
      run(client, args, { quiet: true });
    });
  }
  return findCondaEnvironment(name);
}
