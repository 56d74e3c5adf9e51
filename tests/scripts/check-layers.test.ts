// Runs the layer linter on small projects, each of which keeps or breaks one of its rules.

import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { findCycles } from "../../scripts/layers/cycles.js";
import { readImports } from "../../scripts/layers/imports.js";
import { brokenRule } from "../../scripts/layers/rules.js";
import { temporaryFolder } from "./temporary-folder.ts";

type Files = Record<string, string>;

function projectOf(files: Files): string {
  const root = temporaryFolder();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

function brokenRulesIn(files: Files): string[] {
  return readImports(projectOf(files)).flatMap((each) => brokenRule(each) ?? []);
}

function cyclesIn(files: Files): string[][] {
  return findCycles(readImports(projectOf(files))).map((cycle) => cycle.entries);
}

function runLinter(files: Files) {
  const script = fileURLToPath(new URL("../../scripts/check-layers.js", import.meta.url));
  return spawnSync(process.execPath, [script], { cwd: projectOf(files), encoding: "utf8" });
}

test("a project that keeps the rules passes", () => {
  const { status, stdout } = runLinter({
    "core/base/bytes.h": "#include <vector>",
    "core/sources/source.h": '#include "core/base/bytes.h"',
    "core/sources/spe/decoder.h": '#include "core/sources/source.h"',
    "core/sources/registry.cpp": '#include "core/sources/spe/decoder.h"',
    "web/io/node/files.ts": 'import "node:fs";',
    "web/ui/main.tsx":
      'import "../engine/index.ts"; import url from "../engine/workers/browser.ts?worker&url";',
  });
  expect(stdout).toBe("Checked 6 imports and includes. Problems: 0.\n");
  expect(status).toBe(0);
});

test("a broken rule and a cycle fail, and are reported with their lines", () => {
  const { status, stdout } = runLinter({
    "web/perf/a.ts": 'import "./b.ts";\nimport "../engine/index.ts";',
    "web/perf/b.ts": 'import "./a.ts";',
  });
  expect(stdout).toContain("web/perf/a.ts:2 imports web/engine/index.ts: web/engine is not below web/perf.");
  expect(stdout).toContain("Cycle: web/perf/a.ts -> web/perf/b.ts -> web/perf/a.ts.");
  expect(status).toBe(1);
});

test.each([
  'import { a } from "../engine/index.ts";',
  'import type { A } from "../engine/index.ts";',
  'export type { A } from "../engine/index.ts";',
  'export * as engine from "../engine/index.ts";',
  'const load = () => import("../engine/index.ts");',
  'type A = import("../engine/index.ts").A;',
])("a lower layer may not say %s", (text) => {
  expect(brokenRulesIn({ "web/io/a.ts": text })).toEqual(["web/engine is not below web/io."]);
});

test.each([
  ["core/base/a.h", '#include "core/stacks/b.h"', "core/stacks is not below core/base"],
  ["core/base/a.h", '#include "../stacks/b.h"', "core/stacks is not below core/base"],
  ["core/sources/coresight/a.h", '#include "core/sources/spe/b.h"', "one source must not include another"],
  ["web/ui/a.ts", 'import "../cli/b.ts";', "web/cli is not below web/ui"],
  ["web/cli/a.ts", 'import "../engine/pool.ts";', "only through web/engine/index.ts"],
  ["web/engine/a.ts", 'import "node:fs";', "also runs in a browser"],
  ["web/engine/a.ts", 'import "#wasm/sightline.js";', "only web/core loads"],
  ["web/misc/a.ts", 'import "../io/b.ts";', "web/misc/a.ts is in none of the layers"],
])("%s may not say %s", (file, text, reason) => {
  const files = { "core/stacks/b.h": "", "core/sources/spe/b.h": "", [file]: text };
  expect(brokenRulesIn(files)).toEqual([expect.stringContaining(reason)]);
});

test("headers that include each other through a third are on a cycle", () => {
  const cycles = cyclesIn({
    "core/base/a.h": '#include "core/base/b.h"',
    "core/base/b.h": '#include "core/base/c.h"',
    "core/base/c.h": '#include "core/base/a.h"',
  });
  expect(cycles).toEqual([["core/base/a.h", "core/base/b.h", "core/base/c.h"]]);
});

test("folders that import each other are on a cycle, though none of their files is", () => {
  const cycles = cyclesIn({
    "web/ui/shell/app.ts": 'import "../tabs/calls/tab.ts";',
    "web/ui/tabs/calls/tab.ts": 'import type { State } from "../../shell/state.ts";',
  });
  expect(cycles).toEqual([["web/ui/shell/", "web/ui/tabs/"]]);
});
