// Reads PERF_RECORD_AUX_OUTPUT_HW_ID, with which newer kernels report the CoreSight trace ID and the sink of
// each CPU. Where a capture has such records, they replace the trace IDs in its AUXTRACE_INFO. A sink is a
// device that stores trace, and a trace ID tells apart the trace units (one for each CPU) that write to one
// sink.

import { bitField64 } from "../base/bits.ts";
import { getOrAdd } from "../base/collections.ts";
import type { TraceInfo, TraceUnit } from "./trace-info.ts";

/** The `hw_id` of a record, and the CPU that wrote the record. */
export interface HardwareId {
  cpu: number;
  value: bigint;
}

export interface HardwareIdFields {
  majorVersion: number;
  minorVersion: number;
  sinkId: number;
  traceId: number;
}

/** The fields are the CS_AUX_HW_ID_*_MASK of include/linux/coresight-pmu.h. */
export function decodeHardwareId(value: bigint): HardwareIdFields {
  return {
    majorVersion: bitField64(value, 63, 60),
    minorVersion: bitField64(value, 59, 56),
    sinkId: bitField64(value, 39, 8),
    traceId: bitField64(value, 7, 0),
  };
}

/** Replaces `info.units` by one unit for each reported CPU, sink and trace ID. Sinks are numbered from 0. */
export function applyHardwareIds(info: TraceInfo, ids: HardwareId[]): void {
  if (info.kind !== "etm" || !ids.length) return;
  const describedByCpu = new Map(info.units.map((unit) => [unit.cpu, unit]));
  const sinkNumbers = new Map<number, number>();
  const reportedUnits = new Map<string, TraceUnit>();
  for (const { cpu, value } of ids) {
    const { majorVersion, minorVersion, sinkId, traceId } = decodeHardwareId(value);
    if (majorVersion !== 0) {
      info.unsupported = `its trace IDs have version ${majorVersion}.${minorVersion}, and Sightline knows 0.x`;
      return;
    }
    const unit = describedByCpu.get(cpu);
    if (!unit) continue;
    // Version 0.0 has no sink IDs, and its trace IDs are unique in the whole machine.
    // So all its units count as writing to one sink. Each new sink ID gets the next free number.
    const sink = getOrAdd(sinkNumbers, minorVersion === 0 ? 0 : sinkId, () => sinkNumbers.size);
    reportedUnits.set(`${cpu} ${sink} ${traceId}`, { ...unit, sink, traceId });
  }

  // A CPU without a record has not traced. It gets the trace ID 0, which no trace has.
  const reportedCpus = new Set([...reportedUnits.values()].map(({ cpu }) => cpu));
  const idleUnits = info.units
    .filter(({ cpu }) => !reportedCpus.has(cpu))
    .map((unit) => ({ ...unit, traceId: 0 }));
  info.units = [...reportedUnits.values(), ...idleUnits];
}
