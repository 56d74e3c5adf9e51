// Helps the tests that install Sightline as a package, by running npm in a project outside the checkout.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** What `npm test` has set would otherwise reach the programs that are started here. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(?!config_(registry|cache))|^FORCE_COLOR/.test(name)),
);

export const run = (program, args, cwd) =>
  execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe" });
export const npm = (cwd, ...args) => run("npm", args, cwd);

/** A folder from which the checkout's packages cannot be reached. */
export function outsideProject() {
  const path = mkdtempSync(join(tmpdir(), "sightline-test-"));
  return { path, remove: () => rmSync(path, { recursive: true }) };
}

export function write(folder, name, text) {
  writeFileSync(join(folder, name), text);
  return name;
}
