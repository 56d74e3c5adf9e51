import { type Browser, chromium } from "@playwright/test";
import { ensureBrowser, findBrowser } from "../../scripts/setup/browser.js";

/** Installs it first, on a machine that has none. */
export function launchChromium(): Promise<Browser> {
  ensureBrowser();
  return chromium.launch({ executablePath: findBrowser() });
}
