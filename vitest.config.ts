import { defineConfig } from "vitest/config";
import { define } from "./scripts/vite/engine-version.ts";

const project = (name: string, include: string[], seconds: number) => ({
  // Vitest empties what it is given.
  define: { ...define },
  // Removing a test's files can take as long as making them.
  test: { name, include, testTimeout: 1000 * seconds, hookTimeout: 1000 * seconds },
});

export default defineConfig({
  test: {
    maxWorkers: "100%",
    projects: [
      project("quick", ["tests/web/**/*.test.ts"], 120),
      project("slow", ["tests/{fuzz,oracles}/*.test.ts"], 1800),
    ],
  },
});
