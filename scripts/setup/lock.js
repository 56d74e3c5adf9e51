// A lock between processes, so that two builds that run at once never write to the same folder.
// A lock is a folder that holds one empty file, named after the process id of its owner. If the owner is
// killed, the next process that wants the lock takes it over.

import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { log } from "./shell.js";

const RETRY_MILLISECONDS = 100;

/**
 * @param {unknown} error
 * @returns {string | undefined} The name of the system's error number, such as "ENOENT".
 */
function errorCode(error) {
  return /** @type {NodeJS.ErrnoException} */ (error).code;
}

/**
 * Renames a folder in one atomic step, unless `target` is a folder that holds something.
 * @param {string} folder
 * @param {string} target
 * @returns {boolean} Whether the folder was renamed.
 */
export function renameUnlessOccupied(folder, target) {
  try {
    renameSync(folder, target);
    return true;
  } catch (error) {
    if (errorCode(error) === "ENOTEMPTY" || errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/**
 * @param {number} pid
 * @returns {boolean}
 */
function isRunning(pid) {
  try {
    // Signal 0 is never delivered. It only tests whether the process exists.
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/**
 * @param {number} milliseconds
 * @returns {void}
 */
function sleep(milliseconds) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);
}

/**
 * Blocks until this process owns the lock.
 * @param {string} lock
 * @returns {void}
 */
function acquire(lock) {
  const claim = `${lock}.${process.pid}`;
  mkdirSync(claim, { recursive: true });
  writeFileSync(join(claim, String(process.pid)), "");

  let hasLogged = false;
  while (!renameUnlessOccupied(claim, lock)) {
    for (const owner of readdirSync(lock)) {
      // A lock in this process's own name was left by an earlier process with the same id.
      const isAbandoned = Number(owner) === process.pid || !isRunning(Number(owner));
      if (isAbandoned) {
        // Only the dead owner's file is removed, so a process that has taken over in the meantime keeps the
        // lock.
        rmSync(join(lock, owner), { force: true });
      } else if (!hasLogged) {
        log(`waiting for process ${owner}, which holds ${lock}`);
        hasLogged = true;
      }
    }
    sleep(RETRY_MILLISECONDS);
  }
}

/**
 * Runs a synchronous task while no other process runs one for the same path. The task must not lock that path
 * again.
 * @param {string} path What the task writes to. The lock is kept beside it.
 * @param {() => void} task
 * @returns {void}
 */
export function withLock(path, task) {
  const lock = `${path}.lock`;
  acquire(lock);
  try {
    task();
  } finally {
    rmSync(join(lock, String(process.pid)), { force: true });
  }
}
