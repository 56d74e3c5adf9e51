/** AutoFDO's text format, as simpleperf writes it: ranges, single addresses and branches, in file offsets. */
import type { BinaryEdges, Edge } from "../engine/queries/edges.ts";
import { printable } from "./text-tables.ts";

const BUILD_ID_DIGITS = 40;

const section = (edges: Edge[], joint: string): string[] => [
  String(edges.length),
  ...edges.map(({ from, to = 0n, count }) => `${from.toString(16)}${joint}${to.toString(16)}:${count}`),
];

export function autofdoText({ path, buildId, ranges, branches }: BinaryEdges): string {
  const lines = [
    ...section(ranges, "-"),
    ...section([], ""),
    ...section(branches, "->"),
    ...(buildId ? [`// build_id: 0x${buildId.padEnd(BUILD_ID_DIGITS, "0")}`] : []),
    `// ${printable(path)}`,
  ];
  return `${lines.join("\n")}\n\n`;
}
