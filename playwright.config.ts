// Configures the browser tests, which are the *.spec.ts files. `npm test` runs those whose title has the tag
// @quick, and `npm run test:full` runs the others.

import { defineConfig } from "@playwright/test";
import { findBrowser } from "./scripts/setup/browser.js";

export default defineConfig({
  projects: [
    { name: "quick", testDir: "tests/e2e", grep: /@quick/ },
    { name: "slow", testDir: "tests", testMatch: "*.spec.ts", grepInvert: /@quick/ },
  ],
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    // The service worker would copy the whole site for each test. The tests of offline use allow it again.
    serviceWorkers: "block",
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: findBrowser() },
  },
});
