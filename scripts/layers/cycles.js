// Finds import cycles for the layer linter. It looks among the entries of each folder, where an entry is a
// file or a subfolder with all that it holds. Any cycle of files shows up as such a cycle, in the innermost
// folder that holds all of those files.

/** @typedef {import("./imports.js").Import} Import */
/**
 * A graph maps each entry to the entries that it uses, and those to the imports by which it uses them.
 * @typedef {Map<string, Map<string, Import[]>>} Graph
 */

/**
 * @param {Import} anImport
 * @returns {string[]} The two entries of one folder that the import joins: a/b/c.ts and a/d.ts give a/b/ and a/d.ts.
 */
function siblingsJoinedBy({ file, target }) {
  const afterEachSlash = /(?<=\/)/;
  const fileParts = file.split(afterEachSlash);
  const targetParts = target.split(afterEachSlash);
  const firstDifference = fileParts.findIndex((part, index) => part !== targetParts[index]);
  const importsItself = firstDifference < 0;
  if (importsItself) return [file, target];
  return [fileParts, targetParts].map((parts) => parts.slice(0, firstDifference + 1).join(""));
}

/**
 * @param {Import[]} imports
 * @returns {Graph}
 */
function buildGraph(imports) {
  /** @type {Graph} */
  const graph = new Map();
  for (const anImport of imports) {
    const [from, to] = siblingsJoinedBy(anImport);
    const links = graph.get(from) ?? new Map();
    links.set(to, [...(links.get(to) ?? []), anImport]);
    graph.set(from, links);
  }
  return graph;
}

/**
 * @param {Graph} graph
 * @param {string} start
 * @returns {string[] | undefined} The entries of the shortest cycle through `start`, if there is one.
 */
function shortestCycle(graph, start) {
  // A map is iterated in the order of insertion, so this search is breadth first.
  const paths = new Map([[start, [start]]]);
  for (const [entry, path] of paths) {
    for (const next of graph.get(entry)?.keys() ?? []) {
      if (next === start) return path;
      if (!paths.has(next)) paths.set(next, [...path, next]);
    }
  }
  return undefined;
}

/**
 * Lists the cycles, each with its link of the fewest imports. Removing all those imports would leave no
 * cycle.
 * @param {Import[]} imports
 * @returns {{ entries: string[], weakestLink: Import[] }[]}
 */
export function findCycles(imports) {
  const graph = buildGraph(imports.filter((anImport) => !anImport.isPackage));
  const cycles = [];
  for (const start of graph.keys()) {
    for (;;) {
      const entries = shortestCycle(graph, start);
      if (!entries) break;
      const links = entries.map((from, index) => {
        const to = entries[(index + 1) % entries.length];
        return { from, to, imports: graph.get(from)?.get(to) ?? [] };
      });
      const [weakest] = links.sort((a, b) => a.imports.length - b.imports.length);
      graph.get(weakest.from)?.delete(weakest.to);
      cycles.push({ entries, weakestLink: weakest.imports });
    }
  }
  return cycles;
}
