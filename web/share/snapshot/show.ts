/** A snapshot's parts, as the page's own tables and graph take them. */
import { cellText, type Column, type Report } from "../../analyses/common/columns.ts";
import type { CallTree } from "../../engine/index.ts";
import type { SnapshotFlame, SnapshotTable } from "./format.ts";

type Row = SnapshotTable["rows"][number];

export function reportOf({ columns, rows, notes }: SnapshotTable): Report<Row> {
  return {
    columns: columns.map(({ key, title, kind }, n): Column<Row> => {
      const value = (row: Row): string | number | undefined => row[n] ?? undefined;
      const ofNumbers = { key, title, kind: kind === "time" || kind === "hex" ? "id" : kind, value } as const;
      return {
        ...ofNumbers,
        kind,
        label: (row) => (typeof row[n] === "string" ? row[n] : cellText(ofNumbers, row)),
      };
    }),
    rows,
    notes,
  };
}

export function treeOf({ functions, nodes, isSampled, event }: SnapshotFlame): CallTree {
  const column = (n: number): number[] => nodes.map((node) => node[n]);
  return {
    functions: functions.map(([name, binary, image]) => ({ name, binary, image, isPause: !binary })),
    parent: Uint32Array.from(column(0)),
    function: Uint32Array.from(column(1)),
    total: Float64Array.from(column(2)),
    self: Float64Array.from(column(3)),
    calls: Float64Array.from(column(4)),
    inferred: Uint8Array.from(column(5)),
    capped: false,
    isSampled,
    event,
  };
}
