// Finds cycles among the entries of each folder, where an entry is a file or a subfolder with all that it holds.
// Any cycle of files shows up as such a cycle, in the innermost folder that holds all of those files.

/** @typedef {import("./imports.js").Import} Import */
/** @typedef {Map<string, Map<string, Import[]>>} Graph for each entry, the entries that it uses and how */

/**
 * @param {Import} anImport
 * @returns {string[]} the two entries of one folder that the import joins: a/b/c.ts and a/d.ts give a/b/ and a/d.ts
 */
function siblingsJoinedBy({ file, target }) {
  const [from, to] = [file, target].map((path) => path.split(/(?<=\/)/));
  const depth = from.findIndex((part, index) => part !== to[index]);
  return depth < 0 ? [file, target] : [from, to].map((parts) => parts.slice(0, depth + 1).join(""));
}

/** @param {Import[]} imports */
function graphOf(imports) {
  /** @type {Graph} */
  const graph = new Map();
  for (const each of imports) {
    const [from, to] = siblingsJoinedBy(each);
    const links = graph.get(from) ?? new Map();
    links.set(to, [...(links.get(to) ?? []), each]);
    graph.set(from, links);
  }
  return graph;
}

/**
 * @param {Graph} graph
 * @param {string} start
 * @returns {string[] | undefined} the entries of the shortest cycle through `start`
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
 * Cuts each cycle at its link with the fewest imports. Without the imports that are returned, no cycle is left.
 * @param {Import[]} imports
 * @returns {{ entries: string[], weakestLink: Import[] }[]}
 */
export function findCycles(imports) {
  const graph = graphOf(imports.filter((each) => !each.isPackage));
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
