// Lists files for the build scripts and the linters.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shell.js";

/**
 * @param {string[]} folders They are relative to `root`, and are searched recursively. A missing one is ignored.
 * @param {RegExp} pattern
 * @param {string} [root]
 * @returns {string[]} The sorted paths that match the pattern, relative to `root`.
 */
export function filesIn(folders, pattern, root = ROOT) {
  return folders
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => {
      const paths = readdirSync(join(root, folder), { recursive: true, encoding: "utf8" });
      return paths.map((path) => join(folder, path));
    })
    .filter((path) => pattern.test(path))
    .sort();
}
