/** A row for each SPE sample or executed range. The columns are kept for good; docs/exports.md lists them. */
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { ParquetWriter } from "hyparquet-writer/src/parquet-writer.js";
import { known, snakeCase } from "../analyses/common/columns.ts";
import { QUERIES } from "../analyses/index.ts";
import type { Ranges } from "../analyses/ranges/query.ts";
import { type Sample, SAMPLE_FIELDS } from "../analyses/samples/query.ts";
import { getOrAdd } from "../base/collections.ts";
import type { Samples } from "../core/module.ts";
import { type Capture, requireSource, type Selected } from "../engine/index.ts";
import { baseName } from "../io/folders.ts";
import { type Exporter, NOTHING_RAN, type Target } from "./exporter.ts";

const ROWS_IN_GROUP = 100_000;

const TYPES = {
  text: { type: "BYTE_ARRAY", converted_type: "UTF8" },
  int: { type: "INT32" },
  long: { type: "INT64" },
  unsigned: { type: "INT64", converted_type: "UINT_64" },
} as const;

type Value = string | number | bigint | undefined;
/** `of` is called once for each batch. */
type Field<Batch> = [name: string, type: keyof typeof TYPES, of: (batch: Batch) => (row: number) => Value];

function captureFields({ info }: Capture): Field<unknown>[] {
  const constant = (value: Value) => () => () => value;
  return [
    ["host", "text", constant(info.machine.host || undefined)],
    ["capture", "text", constant(baseName(info.name))],
    ["capture_id", "text", constant(info.fingerprint)],
  ];
}

function codeFields<Batch extends Pick<Ranges, "function" | "offset">>({ names }: Capture): Field<Batch>[] {
  const buildIds = new Map<number, string | null>();
  const buildIdOf = (image: number): string | undefined =>
    getOrAdd(buildIds, image, () => names.identityOf(image).buildId ?? null) ?? undefined;
  return [
    ["function", "text", (batch) => (row) => names.nameOf(batch.function[row]).name],
    ["binary", "text", (batch) => (row) => names.nameOf(batch.function[row]).binary],
    ["build_id", "text", (batch) => (row) => buildIdOf(names.nameOf(batch.function[row]).image)],
    [
      "address",
      "unsigned",
      (batch) => (row) => names.addressOf(names.nameOf(batch.function[row]).image, batch.offset[row]),
    ],
  ];
}

const threadName = ({ recording: { names } }: Capture, pid: number, tid: number): Value =>
  names.get(tid) ?? names.get(pid);

function sampleFields(capture: Capture): Field<Samples>[] {
  const own = (type: keyof typeof TYPES, ...names: (keyof Sample)[]): Field<Samples>[] =>
    names.map((name) => [
      snakeCase(name),
      type,
      (batch) => (row) => SAMPLE_FIELDS[name](batch, row, capture.names),
    ]);
  const { interval } = capture.info;
  return [
    ...captureFields(capture),
    ...own("int", "cpu", "pid", "tid"),
    [
      "thread",
      "text",
      ({ pid, tid }) =>
        (row) =>
          threadName(capture, pid[row], tid[row]),
    ],
    ...codeFields(capture),
    ...own("long", "time"),
    ...own("unsigned", "pc"),
    ...own("int", "el"),
    ...own("text", "op"),
    ...own("unsigned", "target", "dataVa", "dataPa"),
    ...own("int", "latency", "issueLatency", "translationLatency"),
    ...own("unsigned", "events", "source"),
    ...own("text", "level"),
    ["sampling_interval", "long", () => () => (interval === undefined ? undefined : BigInt(interval))],
    ...own("int", "executionLatency"),
  ];
}

function rangeFields(capture: Capture): Field<Ranges>[] {
  const positions = new Map<number, number>();
  return [
    ...captureFields(capture),
    ...(["cpu", "pid", "tid"] as const).map((name): Field<Ranges> => [
      name,
      "int",
      (batch) => () => known(batch[name]),
    ]),
    [
      "thread",
      "text",
      ({ pid, tid }) =>
        () =>
          threadName(capture, pid, tid),
    ],
    ...codeFields(capture),
    [
      "position",
      "long",
      ({ tid, instructions }) =>
        (row) => {
          const position = positions.get(tid) ?? 0;
          positions.set(tid, position + instructions[row]);
          return BigInt(position);
        },
    ],
    ["start", "unsigned", (batch) => (row) => batch.start[row]],
    ["end", "unsigned", (batch) => (row) => batch.end[row]],
    ["instructions", "int", (batch) => (row) => batch.instructions[row]],
  ];
}

export function parquet({ write }: Target): Exporter {
  const bytes = new ByteWriter();
  let file: ParquetWriter | undefined;
  let columnData: { name: string; data: Value[] }[] = [];

  async function drain(): Promise<void> {
    const full = bytes.getBytes().slice();
    bytes.index = 0;
    await write(full);
  }
  async function endGroup(): Promise<void> {
    await file?.write({ columnData, rowGroupSize: ROWS_IN_GROUP });
    for (const column of columnData) column.data = [];
    await drain();
  }

  async function addAll<Batch extends Pick<Ranges, "function">>(
    fields: Field<Batch>[],
    batches: AsyncIterable<Batch>,
  ): Promise<void> {
    for await (const batch of batches) {
      const { length } = batch.function;
      if (!file && length) {
        const elements = fields.map(([name, type]) => ({
          name,
          ...TYPES[type],
          repetition_type: "OPTIONAL" as const,
        }));
        const schema = [{ name: "root", num_children: fields.length }, ...elements];
        file = new ParquetWriter({ writer: bytes, schema });
        columnData = fields.map(([name]) => ({ name, data: [] }));
      }
      for (let from = 0; from < length;) {
        const until = Math.min(length, from + ROWS_IN_GROUP - columnData[0].data.length);
        for (const [n, [, , of]] of fields.entries()) {
          const [valueAt, { data }] = [of(batch), columnData[n]];
          for (let row = from; row < until; row++) data.push(valueAt(row));
        }
        from = until;
        if (columnData[0].data.length === ROWS_IN_GROUP) await endGroup();
      }
    }
  }

  return {
    add: async ({ capture, filter, control }: Selected) =>
      requireSource(capture, filter).has.latency
        ? addAll(sampleFields(capture), await capture.query(QUERIES.sampleColumns, filter, {}, control))
        : addAll(rangeFields(capture), await capture.query(QUERIES.ranges, filter, { named: true }, control)),
    async finish() {
      if (!file) throw NOTHING_RAN;
      await endGroup();
      await file.finish();
      await drain();
    },
  };
}
