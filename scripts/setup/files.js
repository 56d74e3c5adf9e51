// Lists the project's files.
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./shell.js";

/**
 * @param {string[]} folders relative to the root
 * @param {RegExp} pattern
 * @param {string} [root]
 * @returns {string[]} the sorted paths that match, relative to the root
 */
export function filesIn(folders, pattern, root = ROOT) {
  return folders
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true, encoding: "utf8" }).map((path) =>
        join(folder, path),
      ),
    )
    .filter((path) => pattern.test(path))
    .sort();
}
