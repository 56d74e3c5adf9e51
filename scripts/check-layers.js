// Checks that every import and include points down the project's layers, which scripts/layers/rules.js lists,
// and that no file or folder is on a cycle. `npm run lint` runs it.
//
//   node scripts/check-layers.js [PATH...]    With paths, reports only what the files under them import.

import { findCycles } from "./layers/cycles.js";
import { readImports } from "./layers/imports.js";
import { brokenRule } from "./layers/rules.js";

/**
 * @param {import("./layers/imports.js").Import} anImport
 * @returns {string}
 */
function describe({ file, line, target }) {
  return `${file}:${line} imports ${target}`;
}

const paths = process.argv.slice(2);

/**
 * @param {{ file: string }} anImport
 * @returns {boolean}
 */
function isSelected({ file }) {
  return paths.length === 0 || paths.some((path) => file.startsWith(path));
}

const imports = readImports(process.cwd());
const problems = [];

for (const anImport of imports.filter(isSelected)) {
  const rule = brokenRule(anImport);
  if (rule) problems.push(`${describe(anImport)}: ${rule}`);
}

// An import that breaks a rule has to go anyway, so the cycles that it closes are not reported as well.
const allowedImports = imports.filter((anImport) => !brokenRule(anImport));
for (const { entries, weakestLink } of findCycles(allowedImports)) {
  if (!weakestLink.some(isSelected)) continue;
  const heading = `Cycle: ${[...entries, entries[0]].join(" -> ")}. Its link with the fewest imports is:`;
  problems.push([heading, ...weakestLink.map(describe)].join("\n  "));
}

for (const problem of problems) console.log(problem);
console.log(`Checked ${imports.length} imports and includes. Problems: ${problems.length}.`);
process.exitCode = problems.length > 0 ? 1 : 0;
