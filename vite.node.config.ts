import { chmodSync, copyFileSync } from "node:fs";
import { defineConfig } from "vite";
import { define } from "./scripts/vite/engine-version.ts";

/** The command line, the library for Node and their worker, with every dependency bundled. */
export default defineConfig({
  publicDir: false,
  define,
  ssr: { noExternal: true },
  build: {
    ssr: true,
    target: "node20",
    outDir: "dist/node",
    rolldownOptions: {
      input: { cli: "web/cli/start.ts", library: "web/library/node.ts", worker: "web/engine/workers/node/worker.ts" },
      // Node would read them at each start. licenses.txt has the legal ones.
      output: { chunkFileNames: "[name]-[hash].js", comments: false },
    },
  },
  plugins: [
    {
      name: "place-core",
      writeBundle() {
        for (const name of ["sightline.wasm", "inspector.wasm"])
          copyFileSync(`build/wasm/${name}`, `dist/node/${name}`);
        copyFileSync("public/licenses.txt", "dist/node/licenses.txt");
        chmodSync("dist/node/cli.js", 0o755);
      },
    },
  ],
});
