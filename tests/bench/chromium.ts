// Starts the Chromium in which the benchmarks time the page.

import { type Browser, chromium } from "@playwright/test";
import { ensureBrowser, findBrowser } from "../../scripts/setup/browser.js";

/** Installs Chromium first if the machine has none. */
export function launchChromium(): Promise<Browser> {
  ensureBrowser();
  return chromium.launch({ executablePath: findBrowser() });
}
