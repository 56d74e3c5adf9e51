import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";

const inProject = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

/** The page. Its URLs are relative, so that it works in any folder of any static server. */
export default defineConfig({
  root: inProject("web/ui"),
  base: "./",
  publicDir: inProject("public"),
  worker: { format: "es" },
  build: { outDir: inProject("dist/web"), emptyOutDir: true, target: "es2023", modulePreload: false },
});
