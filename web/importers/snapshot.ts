/** Arm's trace snapshots: a folder whose `snapshot.ini` lists cores, their memory, trace units and buffers. */
import { compare } from "../base/collections.ts";
import { formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { readRange } from "../io/byte-source.ts";
import { baseName, normalize } from "../io/folders.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import { extent, type Finding, note, warning } from "../perf/finding.ts";
import { textOf } from "../symbols/symbol-lists.ts";
import { type Buffer, convert, type Protocol, REGISTERS, type Source } from "./convert.ts";
import type { Found } from "./find-capture.ts";
import type { Framing } from "./frames.ts";
import { entriesOf, type Ini, parseIni, valueOf } from "./ini.ts";
import { Memory, type Placement } from "./memory.ts";

const LARGEST_INI = 16 << 20;
const WHOLE_FOLDER = "Give the snapshot's whole folder, as the debugger wrote it.";
const PROTOCOLS: [RegExp, Protocol][] = [
  [/^ETE/i, "ETE"],
  [/^ETMv?4/i, "ETM4"],
  [/^(ETMv?3|PTM|PFT)/i, "ETM3"],
];
const FRAMINGS: Record<string, Framing | undefined> = {
  source_data: "none",
  coresight: "frames",
  dstream_coresight: "dstream",
};
/** Those that a snapshot may leave out. */
const OPTIONAL: Record<string, number | undefined> = {
  TRCIDR1: 0x4100f403,
  TRCIDR8: 0,
  TRCAUTHSTATUS: 0,
  TRCDEVARCH: 0x47705a13,
};
/** Context IDs of bare metal name no thread, so each trace unit is one. */
const NAMES_THREAD = 0x80c0;

class Snapshot {
  readonly notes: Finding[] = [];
  private readonly byPath: Map<string, FileRef>;

  constructor(
    private readonly host: Host,
    private readonly index: FileRef,
    files: FileRef[],
  ) {
    this.byPath = new Map(files.map((file) => [normalize(file.name).toLowerCase(), file]));
  }

  /** Debuggers on Windows do not keep to one case. */
  find(path: string): FileRef | undefined {
    return this.byPath.get(normalize(`${this.index.name}/../${path.replaceAll("\\", "/")}`).toLowerCase());
  }

  file(path: string): FileRef {
    const file = this.find(path);
    if (file) return file;
    throw new InputError(`The snapshot names ${path}, which is not in its folder.`, WHOLE_FOLDER);
  }

  async ini(file: FileRef): Promise<Ini> {
    if (file.size > LARGEST_INI)
      throw new InputError(
        `${file.name} is larger than the ${LARGEST_INI >> 20} MiB that a snapshot's .ini may have.`,
        "Check that it is the right file.",
      );
    return parseIni(textOf(await readRange(this.host.open(file), 0, file.size)));
  }
}

function numberOf(text: string | undefined, what: string): bigint {
  if (text && /^(0x[\da-f]{1,16}|\d{1,19})$/i.test(text)) return BigInt(text);
  throw new InputError(
    text ? `The snapshot gives "${text}" as ${what}, which is no number.` : `The snapshot lacks ${what}.`,
    "Write it in decimal, or in hexadecimal after 0x.",
  );
}

const about = (device: Ini, key: "name" | "class" | "type"): string => valueOf(device, "device", key) ?? "";

function sourceOf(device: Ini, core: string | undefined): Source | undefined {
  const protocol = PROTOCOLS.find(([pattern]) => pattern.test(about(device, "type")))?.[1];
  if (!protocol) return undefined;
  const registers: Source["registers"] = {};
  for (const name of REGISTERS[protocol]) {
    const text = valueOf(device, "regs", name) ?? OPTIONAL[name]?.toString();
    registers[name] = Number(BigInt.asUintN(32, numberOf(text, `${name} of ${about(device, "name")}`)));
  }
  if (protocol !== "ETM3") registers.TRCCONFIGR = (registers.TRCCONFIGR & ~NAMES_THREAD) >>> 0;
  return { name: core ?? about(device, "name"), protocol, registers };
}

function buffersOf(snapshot: Snapshot, traces: Ini, devices: Ini[]): Buffer[] {
  const coreOf = (source: string): string | undefined => {
    const key = entriesOf(traces, "core_trace_sources").find(
      ([, value]) => value.toLowerCase() === source.toLowerCase(),
    )?.[0];
    return devices.map((device) => about(device, "name")).find((name) => name.toLowerCase() === key);
  };
  const names = devices.map((device) => about(device, "name").toLowerCase());
  const listed = entriesOf(traces, "source_buffers").map(([source]) => source);
  const nameless = listed.filter((source) => !names.includes(source));
  if (nameless.length) {
    const message = `The snapshot lists trace of ${formatList(nameless)}, and has no such device.`;
    const fix = "Check its device_list, and the name in each device's file.";
    if (nameless.length === listed.length) throw new InputError(message, fix);
    snapshot.notes.push(note("missing-device", { message, fix, extent: extent(nameless.length, "source") }));
  }
  const others: string[] = [];
  const sections = valueOf(traces, "trace_buffers", "buffers")?.split(",") ?? [];
  const buffers = sections.flatMap((section): Buffer[] => {
    const [name, path = "", format = ""] = ["name", "file", "format"].map((key) =>
      valueOf(traces, section.trim(), key),
    );
    const sources = devices
      .filter(
        (device) =>
          valueOf(traces, "source_buffers", about(device, "name"))?.toLowerCase() ===
          (name ?? "").toLowerCase(),
      )
      .flatMap((device) => {
        const source = sourceOf(device, coreOf(about(device, "name")));
        if (!source) others.push(`${about(device, "name")} (${about(device, "type")})`);
        return source ?? [];
      });
    if (!sources.length) return [];
    const framing = FRAMINGS[format.toLowerCase()];
    if (!framing)
      throw new InputError(
        `The snapshot's buffer ${name} has the format "${format}".`,
        `Sightline reads ${formatList(Object.keys(FRAMINGS))}.`,
      );
    return [
      { file: snapshot.file(path), framing, sources: framing === "none" ? sources.slice(0, 1) : sources },
    ];
  });
  const message = `Sightline decodes instruction trace, and not that of ${formatList(others)}.`;
  const fix = "Read that with OpenCSD's `trc_pkt_lister`, or in the debugger.";
  if (!buffers.length)
    throw others.length
      ? new InputError(message, fix)
      : new InputError(
          "The snapshot lists no buffer of instruction trace.",
          "Check `metadata` in its [trace] section, and capture trace before you save it.",
        );
  if (others.length)
    snapshot.notes.push(note("unsupported-trace", { message, fix, extent: extent(others.length, "source") }));
  return buffers;
}

/** All cores share one memory, in which the first dump of an address counts. */
async function addDumps(snapshot: Snapshot, devices: Ini[], memory: Memory): Promise<void> {
  const dumps = devices.flatMap((device) => device.filter(({ name }) => name.startsWith("dump")));
  const lost = new Set<string>();
  for (const dump of [
    ...new Map(dumps.map((each) => [JSON.stringify(each.entries), each])).values(),
  ].reverse()) {
    const [path = "", address, offset = "0", length] = ["file", "address", "offset", "length"].map((key) =>
      valueOf([dump], dump.name, key),
    );
    const file = snapshot.find(path);
    const size = (text: string, key: string): number => Number(numberOf(text, `the ${key} of ${path}`));
    if (file)
      await memory.addDump(
        file,
        numberOf(address, `the address of ${path}`),
        size(offset, "offset"),
        size(length ?? "0", "length") || undefined,
      );
    else lost.add(path);
  }
  if (!lost.size) return;
  const message = `The snapshot's folder lacks ${formatList([...lost].sort(compare))}, so what ran there cannot be followed.`;
  snapshot.notes.push(
    warning("missing-dump", { message, fix: WHOLE_FOLDER, extent: extent(lost.size, "file") }),
  );
}

/** `index` is the folder's `snapshot.ini`. `placements` lie over its dumps, and give them names. */
export async function importSnapshot(
  host: Host,
  core: Core,
  folder: Folder,
  index: FileRef,
  placements: Placement[] = [],
): Promise<Found> {
  const snapshot = new Snapshot(host, index, await folder.list());
  const main = await snapshot.ini(index);
  const devices = await Promise.all(
    entriesOf(main, "device_list").map(async ([, path]) => snapshot.ini(snapshot.file(path))),
  );
  const metadata = valueOf(main, "trace", "metadata");
  const buffers = buffersOf(snapshot, metadata ? await snapshot.ini(snapshot.file(metadata)) : [], devices);
  const isAarch64 = buffers.some(({ sources }) => sources.some(({ protocol }) => protocol !== "ETM3"));
  const memory = new Memory(host, core, isAarch64);
  await addDumps(snapshot, devices, memory);
  for (const placement of placements) await memory.place(placement);
  const name = normalize(index.name).split("/").at(-2) ?? baseName(folder.name);
  return convert(host, {
    name,
    origin: "trace snapshot",
    kind: "etm",
    isAarch64,
    buffers,
    loaded: memory.loaded,
    notes: snapshot.notes,
  });
}
