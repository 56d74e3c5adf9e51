// Builds the library for browsers, with every dependency bundled, and writes the library's type declarations.
// The page must have been built first, because its worker and WebAssembly modules are copied into the
// library.

import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { defineConfig, type Plugin } from "vite";
import { define } from "./scripts/vite/engine-version.ts";
import { PUBLIC_NAMES } from "./web/library/names.ts";

const PAGE_ASSETS = "dist/web/assets";
/** The files of the page's build that `import "part:NAME"` stands for. */
const PARTS: Record<string, RegExp> = {
  core: /^sightline-.*\.wasm$/,
  inspector: /^inspector-.*\.wasm$/,
  worker: /^worker-.*\.js$/,
};
/** By Rollup's convention, the ID of a module that is no file begins with a null character. */
const PART_ID_PREFIX = "\0part-";

/** Puts the parts into the library as base64, so that its users' bundlers need not find them. */
const inlineParts: Plugin = {
  name: "inline-parts",
  resolveId: (id) => (id.startsWith("part:") ? id.replace("part:", PART_ID_PREFIX) : undefined),
  load(id) {
    if (!id.startsWith(PART_ID_PREFIX)) return undefined;
    const pattern = PARTS[id.slice(PART_ID_PREFIX.length)];
    const name = readdirSync(PAGE_ASSETS).find((each) => pattern.test(each));
    if (!name) throw new Error(`${PAGE_ASSETS} has no file like ${pattern}. Build the page first.`);
    return `export default "${readFileSync(`${PAGE_ASSETS}/${name}`, "base64")}";`;
  },
  // Emscripten's loader has the URL of its module, which would put a second copy of that into the build.
  transform(code, id) {
    if (!id.includes("build/wasm/")) return undefined;
    return code.replace(/new URL\(("\w+\.wasm"),import\.meta\.url\)\.href/, "$1");
  },
};

/** Returns web/library/api.ts, with the names that it imports spelled out, so that the file stands alone. */
function declarations(): string {
  const unions = Object.entries(PUBLIC_NAMES).map(([type, names]) => {
    const members = names.map((name) => `\n  | ${JSON.stringify(name)}`);
    return `export type ${type} =${members.join("")};\n`;
  });
  const importOfNames = /^import type [^;]+;\s+export type \{[^;]+;\n/m;
  return readFileSync("web/library/api.ts", "utf8").replace(importOfNames, unions.join("\n"));
}

const writeOtherFiles: Plugin = {
  name: "write-other-files",
  writeBundle() {
    writeFileSync("dist/sightline.d.ts", declarations());
    copyFileSync("public/licenses.txt", "dist/browser/licenses.txt");
  },
};

export default defineConfig({
  publicDir: false,
  define,
  build: {
    target: "es2023",
    outDir: "dist/browser",
    lib: { entry: "web/library/browser.ts", formats: ["es"], fileName: "sightline" },
  },
  plugins: [inlineParts, writeOtherFiles],
});
