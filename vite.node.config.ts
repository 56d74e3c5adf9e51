// Builds the command line, the library for Node and their worker into dist/node, with every dependency
// bundled.

import { chmodSync, copyFileSync } from "node:fs";
import { defineConfig } from "vite";
import { define } from "./scripts/vite/engine-version.ts";

export default defineConfig({
  publicDir: false,
  define,
  ssr: { noExternal: true },
  build: {
    ssr: true,
    target: "node20",
    outDir: "dist/node",
    rolldownOptions: {
      input: {
        cli: "web/cli/start.ts",
        library: "web/library/node.ts",
        worker: "web/engine/workers/node/worker.ts",
      },
      // Comments are dropped, because Node would parse them at each start. licenses.txt has the legal
      // notices.
      output: { chunkFileNames: "[name]-[hash].js", comments: false },
    },
  },
  plugins: [
    {
      name: "copy-runtime-files",
      writeBundle() {
        for (const name of ["sightline.wasm", "inspector.wasm"]) {
          copyFileSync(`build/wasm/${name}`, `dist/node/${name}`);
        }
        copyFileSync("public/licenses.txt", "dist/node/licenses.txt");
        chmodSync("dist/node/cli.js", 0o755);
      },
    },
  ],
});
