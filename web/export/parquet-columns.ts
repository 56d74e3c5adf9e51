// The columns of the two tables that are exported as Parquet: one has a row for each SPE sample, and the
// other for each range of instructions that a trace shows to have run. Users' queries rely on the names,
// types and order of the columns, so none of the three may change, and a new column goes last.
// docs/exports.md says what each column means.

import { idIfKnown, snakeCase } from "../analyses/common/columns.ts";
import type { Ranges } from "../analyses/ranges/query.ts";
import { type Sample, SAMPLE_FIELD_READERS } from "../analyses/samples/query.ts";
import { getOrAdd } from "../base/collections.ts";
import type { Samples } from "../core/module.ts";
import type { Capture } from "../engine/index.ts";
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

export function sampleColumns(capture: Capture): ParquetColumn<Samples>[] {
  const { names } = capture;
  /** Returns the column for a field of a sample. Its name is the field's in snake case, such as `data_va`. */
  function sampleField(field: keyof Sample, type: ColumnType): ParquetColumn<Samples> {
    const readField = SAMPLE_FIELD_READERS[field];
    return column(snakeCase(field), type, (batch, row) => readField(batch, row, names));
  }
  const { interval } = capture.info;
  const samplingInterval = interval === undefined ? undefined : BigInt(interval);
  return [
    ...captureColumns(capture),
    sampleField("cpu", "int32"),
    sampleField("pid", "int32"),
    sampleField("tid", "int32"),
    column("thread", "text", (batch, row) => threadName(capture, batch.pid[row], batch.tid[row])),
    ...codeColumns(capture),
    sampleField("time", "int64"),
    sampleField("pc", "uint64"),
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
