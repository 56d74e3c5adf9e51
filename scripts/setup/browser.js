import { existsSync } from "node:fs";
import { aptInstall } from "./packages.js";
import { runPackage, say, which } from "./shell.js";
import { debianMirror } from "./sources.js";

const MAC_CHROME = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome";

/** @returns {string | undefined} an installed Chromium; SIGHTLINE_BROWSER overrides the search */
export function findBrowser() {
  return (
    process.env.SIGHTLINE_BROWSER ??
    ["chromium", "chromium-browser", "google-chrome"].map(which).find(Boolean) ??
    (existsSync(MAC_CHROME) ? MAC_CHROME : undefined)
  );
}

export function ensureBrowser() {
  if (findBrowser() || (debianMirror() && aptInstall(["chromium", "fonts-dejavu-core"]))) return;
  say("installing Playwright's Chromium, unless it is there");
  runPackage("playwright", ["install", "chromium"]);
}
