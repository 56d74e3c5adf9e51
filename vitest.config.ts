import { defineConfig } from "vitest/config";
import { define } from "./scripts/vite/engine-version.ts";

const project = (name: string, include: string[], seconds: number) => ({
  // Vitest empties what it is given.
  define: { ...define },
  test: {
    name,
    include,
    testTimeout: 1000 * seconds,
    // Removing a test's files can take as long as making them.
    hookTimeout: 1000 * seconds,
    // The simulator makes millions of short-lived objects.
    execArgv: ["--min-semi-space-size=64", "--max-semi-space-size=128"],
  },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("quick", ["tests/{web,scripts}/**/*.test.ts"], 120),
      project("slow", ["tests/{sweeps,fuzz,oracles}/*.test.ts"], 1800),
    ],
  },
});
