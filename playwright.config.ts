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
    // It would copy the whole site for each test. The tests of offline use allow it.
    serviceWorkers: "block",
    viewport: { width: 1280, height: 800 },
    launchOptions: { executablePath: findBrowser() },
  },
});
