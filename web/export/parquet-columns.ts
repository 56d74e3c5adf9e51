// The columns of the tables that are exported as Parquet. A table has a row for each SPE sample, for each
// ordinary sample, or for each range of instructions that a trace shows to have run. Users' queries rely on
// the names, types and order of the columns, so none of the three may change, and a new column goes last.
// docs/exports.md says what each column means.

import { idIfKnown, snakeCase } from "../analyses/common/columns.ts";
import type { Ranges } from "../analyses/ranges/query.ts";
import { type Sample, sampleReaders } from "../analyses/samples/sample.ts";
import { getOrAdd } from "../base/collections.ts";
import type { Samples } from "../core/module.ts";
import { type Capture, requireSource, sampledEventOf, type Selected } from "../engine/index.ts";
import { baseName } from "../io/folders.ts";

type ColumnType = "text" | "int32" | "int64" | "uint64";

/** Undefined is written as null. */
export type CellValue = string | number | bigint | undefined;

/** A batch is a group of rows as a query delivers them, with an array for each field. */
export interface ParquetColumn<Batch> {
  name: string;
  type: ColumnType;
  /** Returns one cell. It is called once for each row, in order, so it may keep a running total. */
  value(batch: Batch, row: number): CellValue;
}

/**
 * A batch that says for each row where its code lies: the ID of the function, and the offset in the binary's
 * file.
 */
export type CodeBatch = Pick<Ranges, "function" | "offset">;

function column<Batch>(
  name: string,
  type: ColumnType,
  value: ParquetColumn<Batch>["value"],
): ParquetColumn<Batch> {
  return { name, type, value };
}

/** These columns tell the rows of different captures apart. */
function captureColumns({ info }: Capture): ParquetColumn<unknown>[] {
  const host = info.machine.host || undefined;
  const captureName = baseName(info.name);
  return [
    column("host", "text", () => host),
    column("capture", "text", () => captureName),
    column("capture_id", "text", () => info.fingerprint),
  ];
}

/**
 * These columns say where a row's code lies. An image is a binary or anonymous region that the capture
 * mapped.
 */
function codeColumns({ names }: Capture): ParquetColumn<CodeBatch>[] {
  const identitiesByImageId = new Map<number, { buildId?: string }>();
  const imageIdAt = (batch: CodeBatch, row: number): number => names.nameOf(batch.function[row]).image;
  const buildIdAt = (batch: CodeBatch, row: number): string | undefined => {
    const imageId = imageIdAt(batch, row);
    return getOrAdd(identitiesByImageId, imageId, () => names.identityOf(imageId)).buildId;
  };
  return [
    column("function", "text", (batch, row) => names.nameOf(batch.function[row]).name),
    column("binary", "text", (batch, row) => names.nameOf(batch.function[row]).binary),
    column("build_id", "text", buildIdAt),
    column("address", "uint64", (batch, row) => names.addressOf(imageIdAt(batch, row), batch.offset[row])),
  ];
}

/** A thread without a name of its own has the name of its process. */
function threadName({ recording }: Capture, pid: number, tid: number): string | undefined {
  return recording.names.get(tid) ?? recording.names.get(pid);
}

/** A damaged period can be rounded up to more than 64 bits hold. It is then written as null. */
function toUint64(value: number | undefined): bigint | undefined {
  return value !== undefined && value >= 0 && value < 2 ** 64 ? BigInt(value) : undefined;
}

export function sampleColumns({ capture, filter }: Selected): ParquetColumn<Samples>[] {
  const { names: symbols, recording } = capture;
  const readers = sampleReaders({ recording, symbols, event: sampledEventOf(recording, filter.sampled) });
  /** Returns the column for a field of a sample. Its name is the field's in snake case, such as `data_va`. */
  function sampleField(field: keyof Sample, type: ColumnType): ParquetColumn<Samples> {
    return column(snakeCase(field), type, readers[field]);
  }
  const commonColumns = [
    ...captureColumns(capture),
    sampleField("cpu", "int32"),
    sampleField("pid", "int32"),
    sampleField("tid", "int32"),
    sampleField("thread", "text"),
    ...codeColumns(capture),
    sampleField("time", "int64"),
    sampleField("pc", "uint64"),
  ];

  // Ordinary samples, which have periods, get the columns about memory only if those were recorded.
  const { has } = requireSource(capture, filter);
  if (has.periods) {
    const dataSource = [
      sampleField("op", "text"),
      sampleField("level", "text"),
      sampleField("source", "uint64"),
    ];
    return [
      ...commonColumns,
      sampleField("event", "text"),
      column("period", "uint64", (batch, row) => toUint64(readers.period(batch, row))),
      ...(has.dataAddresses ? [sampleField("dataVa", "uint64")] : []),
      ...(has.physicalAddresses ? [sampleField("dataPa", "uint64")] : []),
      ...(has.accessLatency ? [sampleField("latency", "int32")] : []),
      ...(has.dataSources ? dataSource : []),
    ];
  }

  const { interval } = capture.info;
  const samplingInterval = interval === undefined ? undefined : BigInt(interval);
  return [
    ...commonColumns,
    sampleField("el", "int32"),
    sampleField("op", "text"),
    sampleField("target", "uint64"),
    sampleField("dataVa", "uint64"),
    sampleField("dataPa", "uint64"),
    sampleField("latency", "int32"),
    sampleField("issueLatency", "int32"),
    sampleField("translationLatency", "int32"),
    sampleField("events", "uint64"),
    sampleField("source", "uint64"),
    sampleField("level", "text"),
    column("sampling_interval", "int64", () => samplingInterval),
    sampleField("executionLatency", "int32"),
  ];
}

/** All ranges of one batch ran in the same thread and on the same CPU. */
export function rangeColumns(capture: Capture): ParquetColumn<Ranges>[] {
  // A range's position is the number of instructions in the earlier rows of the same thread.
  const positionsByTid = new Map<number, number>();
  function nextPosition({ tid, instructions }: Ranges, row: number): bigint {
    const position = positionsByTid.get(tid) ?? 0;
    positionsByTid.set(tid, position + instructions[row]);
    return BigInt(position);
  }
  return [
    ...captureColumns(capture),
    column("cpu", "int32", (batch) => idIfKnown(batch.cpu)),
    column("pid", "int32", (batch) => idIfKnown(batch.pid)),
    column("tid", "int32", (batch) => idIfKnown(batch.tid)),
    column("thread", "text", (batch) => threadName(capture, batch.pid, batch.tid)),
    ...codeColumns(capture),
    column("position", "int64", nextPosition),
    column("start", "uint64", (batch, row) => batch.start[row]),
    column("end", "uint64", (batch, row) => batch.end[row]),
    column("instructions", "int32", (batch, row) => batch.instructions[row]),
  ];
}
