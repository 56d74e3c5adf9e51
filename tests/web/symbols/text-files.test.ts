// Symbol lists and source files, as editors and shells save them. Each gives the result of a clean file or,
// if its encoding cannot be told, is reported as such.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { SourceFiles } from "../../../web/symbols/source-files.ts";
import { countsByFunction, findingIds, platform, open, fileOrFolderAt } from "../support/engine.ts";
import { folderOf } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";

const SAME_LINES = {
  "CRLF and a byte order mark": (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`,
  "CR alone": (text) => text.replaceAll("\n", "\r"),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le").swap16(),
};
const SAME_SYMBOLS = {
  ...SAME_LINES,
  "trailing blanks": (text) => text.replaceAll("\n", " \t\n"),
  "no final newline": (text) => text.trimEnd(),
  "a title": (text) => `Symbols of the test machine\n\n${text}`,
};
const asUnmarkedUtf16 = (text) => Buffer.from(text, "utf16le");

const KERNEL_START = 0xffff800080000000n;
const JIT_START = 0xffff8a000000;

describe.each([
  {
    name: "kallsyms",
    text: "ffff800080000000 T _text\nffff800080000100 T first\nffff800080000200 t second\n",
    map: (file) => file.mapKernel({ start: KERNEL_START, length: 0x2000 }),
    addresses: [KERNEL_START + 0x104n, KERNEL_START + 0x204n],
  },
  {
    name: `perf-${PID}.map`,
    text: "ffff8a000100 20 first\nffff8a000200 20 second\n",
    map: (file, origin) => file.mmap(origin, { path: "//anon", start: JIT_START, length: 0x10000 }),
    addresses: [JIT_START + 0x104, JIT_START + 0x204],
  },
])("$name", ({ name, text, map, addresses }) => {
  const perfData = perfSampleFile(map, addresses).toBuffer();
  const openWith = (list) => open(perfData, { symbols: [join(folderOf({ [name]: list }), name)] });

  test.each(Object.entries(SAME_SYMBOLS))("with %s names the samples", async (_, saveAs) => {
    const capture = await openWith(saveAs(text));
    expect(Object.fromEntries(countsByFunction(await capture.summary()))).toEqual({ first: 1, second: 1 });
    expect(await findingIds(capture)).not.toContain("bad-list");
  });

  test("in UTF-16 without a byte order mark is reported", async () => {
    expect(await findingIds(await openWith(asUnmarkedUtf16(text)))).toContain("bad-list");
  });

  test("is reported if it is empty", async () => {
    expect(await findingIds(await openWith(""))).toContain("bad-list");
  });

  test("in Latin-1 is reported, and still gives the names that are ASCII", async () => {
    const capture = await openWith(Buffer.from(text.replace("first", "café"), "latin1"));
    expect(countsByFunction(await capture.summary()).get("second")).toBe(1);
    expect(await findingIds(capture)).toContain("bad-list");
  });
});

describe.each(["with", "without"])("a source file %s a checksum in DWARF", (withOrWithout) => {
  const TEXT = "\n// café\nint login(void);\n";
  const PATH = "/src/login.c";

  function sourceFilesWith(saved, compiled = TEXT) {
    const checksums = withOrWithout === "with" ? [createHash("md5").update(compiled).digest("hex")] : [];
    const sourceFiles = new SourceFiles(platform, {
      allSourceFiles: () => Promise.resolve([PATH]),
      checksumsOf: () => Promise.resolve(checksums),
    });
    sourceFiles.add([fileOrFolderAt(folderOf({ "src/login.c": saved }))]);
    return sourceFiles;
  }

  test.each(Object.entries(SAME_LINES))("has the same lines with %s", async (_, saveAs) => {
    const sourceFiles = sourceFilesWith(saveAs(TEXT));
    expect(await sourceFiles.readLines(PATH)).toEqual(TEXT.split("\n"));
    expect(sourceFiles.problemWith(PATH)).toBeUndefined();
  });

  test("in UTF-16 without a byte order mark is neither shown nor offered to a bundle", async () => {
    const sourceFiles = sourceFilesWith(asUnmarkedUtf16(TEXT));
    expect(await sourceFiles.findFile(PATH)).toBeUndefined();
    expect(sourceFiles.problemWith(PATH)).toBe("not UTF-8");
  });

  test("is marked if it is empty", async () => {
    const sourceFiles = sourceFilesWith("");
    await sourceFiles.readLines(PATH);
    expect(sourceFiles.problemWith(PATH)).toBe(withOrWithout === "with" ? "edited" : "empty");
  });

  test("in Latin-1 keeps its lines, and is marked", async () => {
    const latin1 = Buffer.from(TEXT, "latin1");
    const sourceFiles = sourceFilesWith(latin1, latin1);
    expect((await sourceFiles.readLines(PATH))[2]).toBe("int login(void);");
    expect(sourceFiles.problemWith(PATH)).toBe("not UTF-8");
  });
});
