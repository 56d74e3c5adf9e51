/** pprof's gzipped protocol buffer. Its messages can be joined, so samples go out in batches, and the tables last. */
import {
  emptyTableToken,
  type FunctionInput,
  type LocationInput,
  type MappingInput,
  Profile,
  type ProfileInput,
  type SampleInput,
  StringTable,
} from "pprof-format";
import { QUERIES } from "../analyses/index.ts";
import { getOrAdd } from "../base/collections.ts";
import { type CallTree, requireSource, type Selected } from "../engine/index.ts";
import { isClockEvent } from "../perf/event-names.ts";
import type { FunctionName, Names } from "../symbols/symbols.ts";
import { type Exporter, NOTHING_RAN, type Sink, type Target } from "./exporter.ts";

const SAMPLES_IN_BATCH = 2048;

class Tables {
  readonly strings = new StringTable();
  readonly mappings = new Map<string, MappingInput & { id: number }>();
  readonly functions = new Map<string, FunctionInput & { id: number }>();
  readonly locations = new Map<string, LocationInput & { id: number }>();

  /** Returns the location's ID. */
  locate(
    names: Names,
    { name, image, isPause, address = 0n }: FunctionName,
    { file = "", line = 0 }: { file?: string; line?: number } = {},
  ): number {
    const mappingId = isPause ? 0 : this.mappingOf(names, image);
    const functionId = getOrAdd(this.functions, JSON.stringify([mappingId, name, file]), () => ({
      id: this.functions.size + 1,
      name: this.strings.dedup(name),
      filename: this.strings.dedup(file),
    })).id;
    return getOrAdd(this.locations, `${functionId} ${address}`, () => ({
      id: this.locations.size + 1,
      mappingId,
      address,
      line: [{ functionId, line }],
    })).id;
  }

  /** Addresses are the linker's, and have their names, so that pprof looks for no binary. */
  private mappingOf(names: Names, image: number): number {
    const { path, buildId = "" } = names.identityOf(image);
    return getOrAdd(this.mappings, buildId || path, () => ({
      id: this.mappings.size + 1,
      memoryLimit: 2n ** 64n - 1n,
      filename: this.strings.dedup(path),
      buildId: this.strings.dedup(buildId),
      hasFunctions: true,
      hasFilenames: true,
      hasLineNumbers: true,
    })).id;
  }
}

function* samplesOfTree(tables: Tables, names: Names, tree: CallTree): Generator<SampleInput> {
  const ids: number[] = [];
  for (const [node, self] of tree.self.entries()) {
    if (!self) continue;
    const locationId: number[] = [];
    for (let at = node; at !== 0; at = tree.parent[at])
      locationId.push((ids[tree.function[at]] ??= tables.locate(names, tree.functions[tree.function[at]])));
    yield { locationId, value: tree.samples ? [tree.samples.count[node], Math.round(self)] : [self] };
  }
}

function gzipInto(write: Sink): { write(bytes: Uint8Array): Promise<void>; close(): Promise<void> } {
  const { readable, writable } = new CompressionStream("gzip");
  const writer = writable.getWriter();
  const drained = readable.pipeTo(new WritableStream<Uint8Array>({ write: (bytes) => write(bytes) }));
  // The next write or the close reports it.
  drained.catch(() => {});
  const unless = (step: Promise<void>): Promise<void> => step.catch(() => drained.then(() => step));
  return {
    write: (bytes) => unless(writer.write(bytes as Uint8Array<ArrayBuffer>)),
    close: () => unless(writer.close()).then(() => drained),
  };
}

export function pprof({ write }: Target): Exporter {
  const tables = new Tables();
  const valueType = (type: string, unit: string): Record<"type" | "unit", number> => ({
    type: tables.strings.dedup(type),
    unit: tables.strings.dedup(unit),
  });
  let gzip: ReturnType<typeof gzipInto> | undefined;
  let head: ProfileInput = {};
  const put = (part: ProfileInput): Promise<void> =>
    (gzip ??= gzipInto(write)).write(
      new Profile({ stringTable: new StringTable(emptyTableToken), ...part }).encode(),
    );

  /** SPE has no stacks. Its samples keep their instruction, and its line in the function. */
  async function ofSpe({ capture, filter, control }: Selected): Promise<SampleInput[]> {
    const { names, info } = capture;
    head = {
      sampleType: [
        valueType("samples", "count"),
        valueType("latency", "cycles"),
        valueType("execution_latency", "cycles"),
      ],
      defaultSampleType: tables.strings.dedup("samples"),
      periodType: valueType("operations", "count"),
      period: info.interval,
    };
    return (await capture.query(QUERIES.costs, filter, { lines: true }, control)).map(
      ({ id, address, frames, count, latency, execution }) => ({
        locationId: [tables.locate(names, { ...names.nameOf(id), address }, frames.at(-1))],
        value: [count, latency, execution],
      }),
    );
  }

  async function ofStacks({ capture, filter, control }: Selected): Promise<Iterable<SampleInput>> {
    const { tree, unit, event } = await capture.summary(filter, { ...control, stacks: true });
    head = { sampleType: [valueType(unit, "count")] };
    // Readers show the last type unless they are told otherwise.
    if (event)
      head.sampleType?.push(valueType(event, tree?.event && isClockEvent(event) ? "nanoseconds" : "count"));
    return tree ? samplesOfTree(tables, capture.names, tree) : [];
  }

  return {
    async add(selected) {
      const isSpe = requireSource(selected.capture, selected.filter).has.latency;
      const batch: SampleInput[] = [];
      for (const sample of await (isSpe ? ofSpe : ofStacks)(selected))
        if (batch.push(sample) === SAMPLES_IN_BATCH) await put({ sample: batch.splice(0) });
      if (batch.length) await put({ sample: batch });
    },
    async finish() {
      if (!gzip) throw NOTHING_RAN;
      await put({
        ...head,
        mapping: [...tables.mappings.values()],
        location: [...tables.locations.values()],
        function: [...tables.functions.values()],
        stringTable: tables.strings,
      });
      await gzip.close();
    },
  };
}
