import { defineConfig } from "@playwright/test";
import { findBrowser } from "./scripts/setup/browser.js";

export default defineConfig({
  testDir: "tests/e2e",
  fullyParallel: true,
  forbidOnly: true,
  workers: 2,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: { viewport: { width: 1280, height: 800 }, launchOptions: { executablePath: findBrowser() } },
});
