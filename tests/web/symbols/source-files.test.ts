// Tests the choice, among the files that the user gives, of the source file that a path in DWARF means.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SourceFiles } from "../../../web/symbols/source-files.ts";
import { platform, fileOrFolderAt } from "../support/engine.ts";
import { folderOf } from "../support/files.ts";

const TEXT = "int login(void) {\n  return 1;\n}\n";
const md5 = (text) => createHash("md5").update(text).digest("hex");

/** `compiled` has the checksum of each path in DWARF, if any. */
function sourcesIn(folder, compiled) {
  const sources = new SourceFiles(platform, {
    allSourceFiles: () => Promise.resolve(Object.keys(compiled)),
    checksumsOf: (path) => Promise.resolve([compiled[path]].filter(Boolean)),
  });
  sources.add([fileOrFolderAt(folder)]);
  return sources;
}

test.each(["", "payments"])(
  "the program's file is not the C library's of that name, from the folder %j",
  async (below) => {
    const root = folderOf({ "payments/login.c": TEXT });
    const sources = sourcesIn(join(root, below), { "build/shop/payments/login.c": "", "login/login.c": "" });
    expect(await sources.readLines("/build/shop/payments/login.c")).toEqual(TEXT.split("\n"));
    expect(await sources.findFile("./login/login.c")).toBeUndefined();
  },
);

test.each([
  ["is found in any folder", { "moved/login.c": TEXT, "src/login.c": "edited" }, true],
  ["is found with other line endings", { "src/login.c": `\ufeff${TEXT.replaceAll("\n", "\r\n")}` }, true],
  ["is not an edited one", { "src/login.c": `// A new line.\n${TEXT}` }, false],
])("a file with a checksum %s", async (_, files, isFound) => {
  const sources = sourcesIn(folderOf(files), { "src/login.c": md5(TEXT) });
  expect(await sources.readLines("/src/login.c")).toEqual(isFound ? TEXT.split("\n") : undefined);
  expect(sources.problemWith("/src/login.c")).toBe(isFound ? undefined : "edited");
});
