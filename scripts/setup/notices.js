import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CACHE, output, ROOT } from "./shell.js";
import { SOURCES } from "./sources.js";

/**
 * Puts the licence of everything that NOTICES.md lists where the builds take it from.
 * @param {NodeJS.ProcessEnv} env in which Emscripten works
 */
export function writeNotices(env) {
  const emscripten = output("em-config", ["EMSCRIPTEN_ROOT"], env).trim();
  const source = (/** @type {keyof typeof SOURCES} */ name) => join(CACHE, "sources", SOURCES[name].folder);
  const npm = (/** @type {string} */ name, file = "LICENSE") => [
    name,
    join(ROOT, "node_modules", name, file),
  ];
  const licences = [
    ["Sightline", join(ROOT, "LICENSE")],
    ["OpenCSD", join(source("OPENCSD"), "LICENSE")],
    ["Zstandard", join(source("ZSTD"), "LICENSE")],
    ["bzip2", join(source("BZIP2"), "LICENSE")],
    ["zlib", join(source("ZLIB"), "LICENSE")],
    ["liblzma", join(source("XZ"), "COPYING.0BSD")],
    ["Capstone", join(source("CAPSTONE"), "LICENSE.TXT")],
    ["Capstone's tables from LLVM", join(source("CAPSTONE"), "LICENSE_LLVM.TXT")],
    ["libdwarf", join(source("LIBDWARF"), "src/lib/libdwarf/LIBDWARFCOPYRIGHT")],
    ["libdwarf's licence", join(source("LIBDWARF"), "src/lib/libdwarf/LGPL.txt")],
    ["Emscripten", join(emscripten, "LICENSE")],
    ["musl", join(emscripten, "system/lib/libc/musl/COPYRIGHT")],
    ["libc++ and libc++abi", join(emscripten, "system/lib/libcxx/LICENSE.TXT")],
    ...[
      "preact",
      "@preact/signals",
      "@preact/signals-core",
      "@noble/hashes",
      "comlink",
      "commander",
      "@zip.js/zip.js",
      "devalue",
      "idb",
      "hyparquet",
      "hyparquet-writer",
      "pbf",
      "pprof-format",
      "workbox-core",
    ].map((name) => npm(name)),
    npm("valibot", "LICENSE.md"),
    // These four have one author and one licence, which only the last two include.
    ["sirv, @polka/url, mrmime and totalist", join(ROOT, "node_modules/mrmime/license")],
  ];
  const text = licences
    .map(([name, path]) => `${name}\n${"=".repeat(name.length)}\n\n${readFileSync(path, "utf8")}`)
    .join("\n\n");
  writeFileSync(join(ROOT, "public/licenses.txt"), text);
}
