// Finds or installs the Chromium in which Playwright runs the browser tests and the benchmarks.

import { existsSync } from "node:fs";
import { canUseApt, findDebianMirror } from "./debian.js";
import { log, runNpmProgram, which } from "./shell.js";
import { ensureTools } from "./tools.js";

const MACOS_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** @returns {string | undefined} The path of an installed browser, or undefined for Playwright's own download. */
export function findBrowser() {
  if (process.env.SIGHTLINE_BROWSER) return process.env.SIGHTLINE_BROWSER;
  if (existsSync(MACOS_CHROME)) return MACOS_CHROME;
  return which("chromium") ?? which("chromium-browser") ?? which("google-chrome");
}

/** @returns {void} */
export function ensureBrowser() {
  if (findBrowser()) return;
  // Only Debian's package will do. Ubuntu's installs a snap, which does not run in a container.
  if (canUseApt() && findDebianMirror()) {
    ensureTools(["chromium"]);
    return;
  }
  log("installing Playwright's Chromium, unless it is there");
  runNpmProgram("playwright", ["install", "chromium"]);
}
