/** Profiles for compilers and optimisers. docs/formats.md has their layouts. */
import { type BinaryEdges, type Edge, mergedEdges } from "../analyses/control-flow/edges.ts";
import type { BinaryFlow } from "../analyses/control-flow/flow-builder.ts";
import { QUERIES } from "../analyses/index.ts";
import { compare } from "../base/collections.ts";
import { formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Selected } from "../engine/index.ts";
import { sameBuildId } from "../perf/features.ts";
import { type Exporter, NOTHING_RAN, type Target, writeLines } from "./exporter.ts";
import { printable } from "./text-tables.ts";

const BUILD_ID_DIGITS = 40;
const PAGE_BYTES = 4096n;
/** What llvm-profgen takes for any address outside the binary. */
const EXTERNAL = 1n;

const hex = (value = 0n): string => BigInt.asUintN(64, value).toString(16);
const paddedId = (buildId: string): string => buildId.padEnd(BUILD_ID_DIGITS, "0");
const label = ({ name, buildId }: BinaryEdges): string => (buildId ? `${name} (${buildId})` : name);

/** Adds captures up by build ID, or without one by path. */
class Binaries<Binary extends BinaryEdges & Partial<Pick<BinaryFlow, "straight" | "steps">>> {
  private readonly all = new Map<string, Binary>();
  private readonly chosen = new Set<string>();
  private wanted: readonly string[] = [];

  /** As a filter, the binaries would also hide the calls that enter them. So they are picked afterwards. */
  async add({ filter, ...rest }: Selected, query: (selected: Selected) => Promise<Binary[]>): Promise<void> {
    this.wanted = filter.binaries ?? [];
    for (const binary of await query({ ...rest, filter: { ...filter, binaries: undefined } })) {
      const key = binary.buildId ? paddedId(binary.buildId) : binary.path;
      const known = this.all.get(key);
      const sum = (part: "ranges" | "branches" | "straight" | "steps"): Edge[] =>
        mergedEdges([...(known?.[part] ?? []), ...(binary[part] ?? [])]);
      this.all.set(key, {
        ...(known ?? binary),
        ranges: sum("ranges"),
        branches: sum("branches"),
        straight: sum("straight"),
        steps: sum("steps"),
      });
      for (const name of this.wanted)
        if (
          name === binary.name ||
          name === binary.path ||
          (binary.buildId && sameBuildId(name, binary.buildId))
        )
          this.chosen.add(key).add(`name ${name}`);
    }
  }

  picked(): Binary[] {
    if (!this.all.size) throw NOTHING_RAN;
    const unknown = this.wanted.find((name) => !this.chosen.has(`name ${name}`));
    if (unknown !== undefined)
      throw new InputError(
        `No binary named ${unknown} ran in the selection, or its file is missing.`,
        `There is code of ${formatList(
          [...this.all.values()].map(({ name }) => name),
          8,
        )}.`,
      );
    return [...this.all]
      .filter(([key]) => !this.wanted.length || this.chosen.has(key))
      .map(([, binary]) => binary)
      .sort((a, b) => compare(a.path, b.path));
  }
}

function* section(edges: readonly Edge[], joint: string): Generator<string> {
  yield String(edges.length);
  for (const { from, to, count } of edges) yield `${hex(from)}${joint}${hex(to)}:${count}`;
}

/** As simpleperf writes it: ranges, single addresses and branches, in file offsets. */
export function autofdo({ write }: Target): Exporter {
  const binaries = new Binaries<BinaryEdges>();
  function* lines(): Generator<string> {
    for (const { path, buildId, ranges, branches } of binaries.picked()) {
      yield* section(ranges, "-");
      yield* section([], "");
      yield* section(branches, "->");
      if (buildId) yield `// build_id: 0x${paddedId(buildId)}`;
      yield `// ${printable(path)}\n`;
    }
  }
  return {
    add: (selected) =>
      binaries.add(selected, ({ capture, filter, control }) =>
        capture.query(QUERIES.edges, filter, {}, control),
      ),
    finish: () => writeLines(write, lines()),
  };
}

function ofOneBinary(target: Target, lines: (flow: BinaryFlow) => Iterable<string>): Exporter {
  const binaries = new Binaries<BinaryFlow>();
  return {
    add: (selected) =>
      binaries.add(selected, ({ capture, filter, control }) =>
        capture.query(QUERIES.controlFlow, filter, {}, control),
      ),
    finish() {
      const [flow, ...others] = binaries.picked();
      if (others.length)
        throw new InputError(
          `This profile describes one binary, and the selection has ${formatList([flow, ...others].map(label), 8)}.`,
          "Choose one, by name or build ID, with `--binary`.",
        );
      if (!flow.isDisassembled)
        target.note(`${flow.name} is not AArch64 code, so the targets of its direct branches are left out.`);
      return writeLines(target.write, lines(flow));
    },
  };
}

export function llvmProfgen(target: Target): Exporter {
  return ofOneBinary(target, function* ({ codeStart, ranges, branches }) {
    const base = codeStart - (codeStart % PAGE_BYTES);
    const moved = ({ from = EXTERNAL, to = EXTERNAL, count }: Edge): Edge => ({
      from: from - base,
      to: to - base,
      count,
    });
    yield* section(ranges.map(moved), "-");
    yield* section(branches.filter(({ to }) => to !== undefined).map(moved), "->");
  });
}

/** BOLT takes address 0 for any outside the binary. */
export function bolt(target: Target): Exporter {
  return ofOneBinary(target, function* ({ branches, straight, steps }) {
    for (const { from, to, count, mispredicts = 0 } of [...branches, ...steps])
      yield `B ${hex(from)} ${hex(to)} ${count} ${mispredicts}`;
    for (const { from, to, count } of straight) yield `F ${hex(from)} ${hex(to)} ${count}`;
  });
}
