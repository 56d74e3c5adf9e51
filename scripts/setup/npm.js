// Installs the project's npm packages, so that `npm start` and `npm test` work in a fresh clone.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "./lock.js";
import { log, ROOT, run } from "./shell.js";

/**
 * @param {string} folder
 * @returns {{ version?: string, devDependencies?: Record<string, string> }} It is empty if there is no package.json.
 */
function readManifest(folder) {
  const path = join(folder, "package.json");
  return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : {};
}

/**
 * Runs `npm install`, unless each package is there at the version that package.json pins.
 * @returns {void}
 */
export function ensureNpmPackages() {
  withLock(join(ROOT, "build", "npm"), () => {
    const pinned = Object.entries(readManifest(ROOT).devDependencies ?? {});
    const areInstalled = pinned.every(
      ([name, version]) => readManifest(join(ROOT, "node_modules", name)).version === version,
    );
    if (areInstalled) return;
    log("installing the npm packages");
    // Without --ignore-scripts, npm would run the project's `prepare` script, which is the build that called
    // this.
    run("npm", ["install", "--include=dev", "--ignore-scripts", "--no-save"], { quiet: true });
  });
}
