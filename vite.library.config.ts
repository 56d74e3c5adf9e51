import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { defineConfig } from "vite";
import { define } from "./scripts/vite/engine-version.ts";

const ASSETS = "dist/web/assets";
/** How their names begin in the page's build, which must come first. */
const PARTS: Record<string, RegExp> = {
  core: /^sightline-.*\.wasm$/,
  inspector: /^inspector-.*\.wasm$/,
  worker: /^worker-.*\.js$/,
};

/** The library for browsers, with every dependency bundled. */
export default defineConfig({
  publicDir: false,
  define,
  build: {
    target: "es2023",
    outDir: "dist/browser",
    lib: { entry: "web/library/browser.ts", formats: ["es"], fileName: "sightline" },
  },
  plugins: [
    {
      name: "inline-parts",
      resolveId: (id) => (id.startsWith("part:") ? `\0${id.replace(":", "-")}` : undefined),
      load(id) {
        if (!id.startsWith("\0part-")) return undefined;
        const name = readdirSync(ASSETS).find((each) => PARTS[id.slice("\0part-".length)].test(each));
        return `export default "${readFileSync(`${ASSETS}/${name}`, "base64")}";`;
      },
      // Emscripten's loader names its module, which would put a second copy into the build.
      transform: (code, id) =>
        id.includes("build/wasm/")
          ? code.replace(/new URL\(("\w+\.wasm"),import\.meta\.url\)\.href/, "$1")
          : undefined,
      writeBundle() {
        copyFileSync("web/library/sightline.d.ts", "dist/sightline.d.ts");
        copyFileSync("public/licenses.txt", "dist/browser/licenses.txt");
      },
    },
  ],
});
