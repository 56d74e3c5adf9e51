import type { ComponentChildren, JSX } from "preact";
import type { Call } from "../../analyses/common/call.ts";
import type { Interval } from "../../base/interval.ts";
import type { Filter } from "../../engine/index.ts";
import type { View } from "../../share/view.ts";
import { hasCapability } from "../state/capture.ts";
import { hrefOf, view, viewOfTab, viewWith, viewWithFilter } from "../state/view.ts";
import { exactSearch } from "./search.ts";

export function Link({
  to,
  children,
  ...rest
}: {
  to: View;
  class?: string;
  title?: string;
  children: ComponentChildren;
}): JSX.Element {
  // A snapshot has no capture behind it.
  if (view.value.snapshot) return <span {...rest}>{children}</span>;
  return (
    <a href={hrefOf(to)} {...rest}>
      {children}
    </a>
  );
}

export function viewOfCode({ function: name, address }: { function: string; address?: bigint }): View {
  if (!hasCapability("instructionCounts")) return viewOfTab("flame", { search: exactSearch(name) });
  return viewOfTab("annotate", { function: name, at: address });
}

/** The chart is zoomed to the call, with a margin. */
export function viewOfCall({ tid, position, depth, from, length }: Call): View {
  const margin = Math.max(1, length / 10);
  return viewOfTab("calls", {
    call: { tid, position, depth },
    zoom: { from: from - margin, until: from + length + margin },
  });
}

export const viewOfCalls = (name: string, binary?: string): View =>
  viewOfTab("calls", { subject: { name, binary } });
export const viewOfStep = (tid: number, position?: number): View =>
  viewOfTab("instructions", { step: { tid, position } });

export const viewOfPacket = (offset: number): View => viewOfTab("packets", { offset });

/** The samples behind a row, within the selection. */
export function viewOfSamples(narrower: Filter): View {
  return viewOfTab("samples", { filter: { ...view.value.filter, ...narrower } });
}

export const bytesAt = (from: bigint, size: number): Interval => ({ from, until: from + BigInt(size) });

export function filterOfCode({ binary, address }: { binary: string; address: bigint }): Filter {
  return { binaries: [binary], code: [bytesAt(address, 4)] };
}

/** What the rows that have these columns have. */
type Linked = {
  function: string;
  address: bigint;
  tid: number;
  line: bigint;
  page: bigint;
  sharing: string;
  dataVa: bigint;
  to: Linked;
  name: string;
  binary: string;
  isPause?: boolean;
  callerBinary: string;
  calleeBinary: string;
};

const toCode = (_: string, row: Linked): View => viewOfCode(row);

/** Where a cell of a table leads, by the key of its column. */
const CELL_LINKS: Record<string, ((value: string, row: Linked) => View | undefined) | undefined> = {
  function: (name, row) =>
    row.isPause
      ? undefined
      : viewOfCode({ function: name, address: "name" in (row as object) ? undefined : row.address }),
  source: (_, row) => ("pc" in (row as object) ? undefined : viewOfCode(row)),
  calls: (count, { name, binary }) => (name && count !== "0" ? viewOfCalls(name, binary) : undefined),
  total: (_, { name, binary }) =>
    hasCapability("exactCounts") ? viewWith({ subject: { name, binary } }) : undefined,
  caller: (name, row) => viewWith({ subject: { name, binary: row.callerBinary } }),
  callee: (name, row) => viewWith({ subject: { name, binary: row.calleeBinary } }),
  file: (name) => viewOfTab("coverage", { search: exactSearch(name) }),
  offset: (offset) => viewOfPacket(Number(offset)),
  address: toCode,
  pc: toCode,
  target_function: (_, row) => viewOfCode(row.to),
  binary: (name) => viewOfTab("functions", { search: exactSearch(name) }),
  thread: (_, { tid }) => viewWithFilter({ tids: [tid] }),
  cpu: (cpu) => viewWithFilter({ cpus: [Number(cpu)] }),
  pid: (pid) => viewWithFilter({ pids: [Number(pid)] }),
  tid: (tid) => viewWithFilter({ tids: [Number(tid)] }),
  symbol: (name) => viewWithFilter({ data: [name] }),
  mapping: (name) => viewWithFilter({ mappings: [name] }),
  data_va: (_, { dataVa }) => viewWithFilter({ addresses: [bytesAt(dataVa & ~63n, 64)] }),
  sharing: (_, { line, sharing }) => (sharing === "none" ? undefined : viewOfTab("sharing", { at: line })),
};

/** `samplesOf` makes a count of samples a link to them. */
export function linkOfCell<Row>(
  key: string,
  value: string,
  row: Row,
  samplesOf?: (row: Row) => Filter | undefined,
): View | undefined {
  if (view.value.snapshot) return undefined;
  const narrower = ["samples", "operations", "line", "page"].includes(key) ? samplesOf?.(row) : undefined;
  return narrower ? viewOfSamples(narrower) : CELL_LINKS[key]?.(value, row as Linked);
}
