// The cache of downloads and installed tools, which all checkouts of one user share.
// An entry counts only once it is complete, so a build that is interrupted, or that runs beside another, does
// no harm.

import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { renameUnlessOccupied, withLock } from "./lock.js";
import { log, run, SetupError } from "./shell.js";

const USER_CACHE = process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
export const CACHE = resolve(process.env.SIGHTLINE_CACHE ?? join(USER_CACHE, "sightline"));

const DOWNLOAD_TIMEOUT_MILLISECONDS = 300_000;

/**
 * @param {string} folder
 * @returns {boolean} Whether `installOnce` has finished for the folder.
 */
export function isInstalled(folder) {
  return existsSync(join(folder, ".complete"));
}

/**
 * Calls `install` to fill a folder, unless that has been done. If another process is doing it, this one
 * waits. It suits tools that record their own path, and so cannot be prepared elsewhere and then moved.
 * @param {string} folder
 * @param {() => void} install It must cope with what an interrupted attempt has left in the folder.
 * @returns {void}
 */
export function installOnce(folder, install) {
  if (isInstalled(folder)) return;
  withLock(folder, () => {
    if (isInstalled(folder)) return;
    install();
    writeFileSync(join(folder, ".complete"), "");
  });
}

/**
 * @param {string} url A tarball with one top folder.
 * @param {string} folder It receives the contents of that top folder.
 * @returns {Promise<void>}
 */
async function downloadAndUnpack(url, folder) {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_TIMEOUT_MILLISECONDS) });
  if (!response.ok) throw new SetupError(`HTTP ${response.status}`);
  mkdirSync(folder, { recursive: true });
  const archive = join(folder, ".archive");
  writeFileSync(archive, Buffer.from(await response.arrayBuffer()));
  run("tar", ["-xf", archive, "-C", folder, "--strip-components=1", "--no-same-owner"], { quiet: true });
  rmSync(archive);
}

/**
 * Unpacks a tarball into a folder, unless the folder exists. The folder appears whole or not at all.
 * @param {string} folder
 * @param {string[]} urls They are tried in order, until one gives files that pass `verify`.
 * @param {(unpacked: string) => void} [verify] It throws if the files in the given folder are the wrong ones.
 * @returns {Promise<void>}
 */
export async function downloadOnce(folder, urls, verify) {
  if (existsSync(folder)) return;
  log(`downloading ${basename(folder)} into ${folder}`);
  const staging = `${folder}.${process.pid}`;
  const failures = [];
  for (const url of urls) {
    try {
      await downloadAndUnpack(url, staging);
      verify?.(staging);
      // If another process has finished first, its copy is as good as this one.
      renameUnlessOccupied(staging, folder);
      return;
    } catch (error) {
      failures.push(`  ${url}: ${error instanceof Error ? error.message : error}`);
    } finally {
      rmSync(staging, { recursive: true, force: true });
    }
  }
  const heading = `could not get ${basename(folder)}. Check the network and run again.`;
  throw new SetupError([heading, ...failures].join("\n"));
}
