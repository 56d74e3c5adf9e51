/** A dump of a sink's buffer or of SPE's, with nothing around it. */
import { sum } from "../base/collections.ts";
import { formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { Capture } from "../engine/index.ts";
import { type ByteSource, readRange } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";
import { type Buffer, convert } from "./convert.ts";
import type { Found } from "./find-capture.ts";
import { type Framing, framingOf, traceIdsIn } from "./frames.ts";
import { Memory } from "./memory.ts";
import { FIRST_ETM4_REGISTERS, type RawKind, type RawSettings, USUAL_REGISTERS } from "./raw-settings.ts";

export interface RawGuess {
  kind: RawKind;
  framing: Framing;
  traceIds: number[];
}

const [JUDGED_BYTES, TRIED_BYTES] = [64 << 10, 1 << 20];
const RAW_DUMP = { origin: "raw dump", isAarch64: true };
const [SPE_END, SPE_TIMESTAMP, SPE_PC] = [0x01, 0x71, 0xb0];
/** Events, data source, context, operation, address and counter: the bits that count, and their values. */
const SPE_HEADERS = [
  [0xcf, 0x42],
  [0xcf, 0x43],
  [0xfc, 0x64],
  [0xfc, 0x48],
  [0xf8, 0xb0],
  [0xf8, 0x98],
  [0xff, SPE_TIMESTAMP],
];

/** Whether nearly all of it is SPE's packets. It may begin inside one. */
function isSpe(bytes: Uint8Array): boolean {
  let [records, strays, hasAddress] = [0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const header = bytes[at];
    if (SPE_HEADERS.some(([mask, value]) => (header & mask) === value)) at += 1 << ((header >> 4) & 3);
    else if (header > SPE_END && header >> 2 !== 8) strays++;
    if (hasAddress && (header === SPE_END || header === SPE_TIMESTAMP))
      [records, hasAddress] = [records + 1, false];
    hasAddress ||= header === SPE_PC;
  }
  return records > strays;
}

/** What a file of no known kind seems to be. A TRBE writes ETE without frames. */
export async function guessRaw(source: ByteSource): Promise<RawGuess | undefined> {
  if (isSpe(await readRange(source, 0, JUDGED_BYTES))) return { kind: "spe", framing: "none", traceIds: [] };
  const framing = await framingOf(source);
  return (
    framing && {
      kind: framing === "none" ? "ete" : "etm4",
      framing,
      traceIds: await traceIdsIn(source, framing),
    }
  );
}

const hex = (value: number): string => `0x${value.toString(16)}`;

type Registers = Record<string, number>;

async function bufferOf(
  host: Host,
  file: FileRef,
  { kind, traceIds = [] }: RawSettings,
): Promise<(registers: Registers) => Buffer> {
  if (kind === "spe") return () => ({ file, framing: "none", sources: [] });
  const guess = await guessRaw(host.open(file));
  if (!guess || guess.kind === "spe")
    throw new InputError(
      `${file.name} has no sync of ETMv4 or ETE, with or without frames${guess ? ", and looks like SPE" : ""}.`,
      "Check what kind of dump it is. Instruction trace is read from its first sync on.",
    );
  const { framing, traceIds: found } = guess;
  const absent = framing === "none" ? [] : traceIds.filter((id) => !found.includes(id));
  if (absent.length)
    throw new InputError(
      `${file.name} has no trace with the ID ${formatList(absent.map(hex))}.`,
      `Choose among ${found.map(hex).join(", ")}.`,
    );
  const ids = framing === "none" ? [traceIds.at(0) ?? 1] : [...new Set(traceIds.length ? traceIds : found)];
  return (registers) => ({
    file,
    framing,
    sources: ids.map((id) => ({
      name: framing === "none" ? "trace" : `trace ID ${hex(id)}`,
      protocol: kind === "ete" ? "ETE" : "ETM4",
      registers: { ...registers, TRCTRACEIDR: id },
    })),
  });
}

/** In how many places the start of the trace makes no sense. That needs no binaries. */
async function faultsOf(host: Host, buffer: Buffer): Promise<number> {
  const start = { ...buffer, file: { ...buffer.file, size: Math.min(buffer.file.size, TRIED_BYTES) } };
  const trial = await convert(host, {
    ...RAW_DUMP,
    name: "",
    kind: "etm",
    buffers: [start],
    loaded: [],
    notes: [],
  });
  const capture = await Capture.open(host, trial.capture, { jobs: 1 });
  try {
    await capture.summary();
    return sum(capture.health().gaps.map(({ kind, count }) => (kind === "corrupt" ? count : 0)));
  } finally {
    capture.close();
  }
}

function assumption(usual: Registers, given: Registers): Finding[] {
  const assumed = Object.entries(usual).filter(([name]) => name !== "MIDR" && !(name in given));
  const message = `The trace is read with ${assumed.map(([name, value]) => `${name}=${hex(value)}`).join(" ")}, which fit most cores that use no return stack.`;
  const fix = "If it makes no sense, give the values from `mgmt` and `trcidr` in /sys/bus/coresight/devices.";
  return assumed.length
    ? [
        {
          id: "assumed-registers",
          severity: "note",
          message,
          fix,
          extent: { count: assumed.length, unit: "register" },
        },
      ]
    : [];
}

export async function importRaw(
  host: Host,
  core: Core,
  file: FileRef,
  settings: RawSettings,
): Promise<Found> {
  const { kind, registers: given = {}, placements = [] } = settings;
  let usual = USUAL_REGISTERS[kind];
  const foreign = Object.keys(given).filter((name) => !(name in usual));
  if (foreign.length)
    throw new InputError(
      `A dump of ${kind} has no register ${formatList(foreign)}.`,
      `Give any of ${Object.keys(usual).join(", ")}.`,
    );
  const bufferWith = await bufferOf(host, file, settings);
  if (kind === "etm4" && !given.TRCIDR2) {
    const faults = await faultsOf(host, bufferWith({ ...usual, ...given }));
    if (faults && (await faultsOf(host, bufferWith({ ...FIRST_ETM4_REGISTERS, ...given }))) < faults)
      usual = FIRST_ETM4_REGISTERS;
  }
  const memory = new Memory(host, core, true);
  for (const placement of placements) await memory.place(placement);
  return convert(host, {
    ...RAW_DUMP,
    name: file.name,
    kind: kind === "spe" ? "spe" : "etm",
    midr: given.MIDR,
    buffers: [bufferWith({ ...usual, ...given })],
    loaded: memory.loaded,
    notes: assumption(usual, given),
  });
}
