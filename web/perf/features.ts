import type { Extent } from "../base/interval.ts";
import { type Fields, toHex } from "../io/fields.ts";
import { Misc } from "./record-types.ts";
import { Simpleperf, SimpleperfFeature } from "./simpleperf.ts";

/** What the feature sections say of the machine and of the `perf record` that ran on it. */
export interface Machine {
  host?: string;
  kernel?: string;
  perfVersion?: string;
  architecture?: string;
  cpus?: number;
  cpuName?: string;
  /** On Arm, a MIDR in hexadecimal. */
  cpuId?: string;
  command?: string[];
  events?: string[];
  /** Of simpleperf: the device, and the version of Android. */
  android?: string;
  /** Of trace that perf did not record: what it came as. */
  importedFrom?: string;
}

/** NUMA nodes, by CPU and by block of physical memory, and the PMUs' names by their event types. */
export interface Topology {
  pmuNames: Map<number, string>;
  cpuNodes: Map<number, number>;
  blockNodes: Map<number, number>;
  blockBits: number;
}

const [HOST_NAME, COMMAND_LINE] = [3, 11];
/** The last is Sightline's own. */
export const [ARCHITECTURE, CPU_ID, IMPORTED_FROM] = [6, 9, 255];

/** What must become zeros for the host name and the command line to be empty. perf refuses a text of no bytes. */
export function privatePart(feature: number, { offset, size }: Extent): Extent[] {
  const kept = feature === HOST_NAME ? Math.min(size, 4) : 0;
  return feature === HOST_NAME || feature === COMMAND_LINE
    ? [{ offset: offset + kept, size: size - kept }]
    : [];
}

const MAX_CPUS = 1 << 16;
const MAX_MEMORY_BLOCKS = 1 << 22;

/** Such as "0-3,8". Throws a RangeError if it names more CPUs than any machine has. */
export function parseCpuList(text: string): number[] {
  const cpus: number[] = [];
  for (const [, first, last = first] of text.matchAll(/(\d{1,5})(?:-(\d{1,5}))?/g)) {
    for (let cpu = Number(first); cpu <= Number(last); cpu++)
      if (cpus.push(cpu) > MAX_CPUS) throw new RangeError("not a list of CPUs");
  }
  return cpus;
}

export class Features {
  readonly topology: Topology = {
    pmuNames: new Map(),
    cpuNodes: new Map(),
    blockNodes: new Map(),
    blockBits: 56,
  };
  readonly machine: Machine = {};
  readonly simpleperf = new Simpleperf();
  /** The records of what ran before a system-wide trace began. */
  firstRecords?: Fields;
  /** The file offsets of the AUXTRACE records. */
  readonly bufferRecords: number[] = [];
  /** In hexadecimal, by path. */
  readonly buildIds = new Map<string, string>();

  private readonly parsers = new Map<number, (fields: Fields) => unknown>([
    [2, (fields) => this.addBuildIds(fields)],
    [3, (fields) => (this.machine.host = fields.sizedText() || undefined)],
    [4, (fields) => (this.machine.kernel = fields.sizedText())],
    [5, (fields) => (this.machine.perfVersion = fields.sizedText())],
    [ARCHITECTURE, (fields) => (this.machine.architecture = fields.sizedText())],
    [7, (fields) => (this.machine.cpus = Math.min(fields.u32(), fields.u32()))],
    [8, (fields) => (this.machine.cpuName = fields.sizedText())],
    [CPU_ID, (fields) => (this.machine.cpuId = fields.sizedText())],
    [11, (fields) => (this.machine.command = fields.list(() => fields.sizedText()))],
    [12, (fields) => (this.machine.events = eventNames(fields))],
    [14, (fields) => fields.list(() => this.addCpuNode(fields))],
    [16, (fields) => fields.list(() => this.topology.pmuNames.set(fields.u32(), fields.sizedText()))],
    [18, (fields) => this.addBufferRecords(fields)],
    [22, (fields) => this.addMemoryNodes(fields)],
    [IMPORTED_FROM, (fields) => (this.machine.importedFrom = fields.sizedText())],
    [SimpleperfFeature.FILE, (fields) => this.simpleperf.addFiles(fields)],
    [SimpleperfFeature.FILE2, (fields) => this.simpleperf.addFileMessages(fields)],
    [SimpleperfFeature.META_INFO, (fields) => this.addDevice(fields)],
    [SimpleperfFeature.INIT_MAP, (fields) => (this.firstRecords = fields)],
  ]);

  knows(feature: number): boolean {
    return this.parsers.has(feature);
  }

  add(feature: number, fields: Fields): void {
    this.parsers.get(feature)?.(fields);
  }

  /** One entry of the feature section, or a BUILD_ID record, without its header. */
  addBuildId(misc: number, entry: Fields): void {
    if ((misc & Misc.MODE) >= Misc.MODE_GUEST_KERNEL) return;
    entry.skip(4);
    const id = entry.bytes(24);
    const size = misc & Misc.BUILD_ID_SIZE ? Math.min(id[20], 20) : 20;
    if (id.subarray(0, size).some(Boolean)) this.buildIds.set(entry.text(), toHex(id.subarray(0, size)));
  }

  /** A count, then offsets and sizes. Nothing depends on them, so damage here is no loss. */
  private addBufferRecords(fields: Fields): void {
    fields.skip(Math.min(8, fields.remaining));
    for (; fields.remaining >= 16; fields.skip(8)) this.bufferRecords.push(Number(fields.u64()));
  }

  private addDevice(fields: Fields): void {
    this.simpleperf.addFacts(fields);
    const { facts, eventNames } = this.simpleperf;
    const [maker, model] = facts.get("product_props")?.split(":") ?? [];
    const version = facts.get("android_version");
    this.machine.android = [maker, model, `Android ${version ?? ""}`].filter(Boolean).join(" ").trim();
    this.machine.perfVersion ??= facts.get("simpleperf_version");
    if (eventNames.size) this.machine.events ??= [...eventNames.values()];
  }

  private addCpuNode(fields: Fields): void {
    const node = fields.u32();
    fields.skip(16);
    for (const cpu of parseCpuList(fields.sizedText())) this.topology.cpuNodes.set(cpu, node);
  }

  /** Each node has a bitmap of its blocks. */
  private addMemoryNodes(fields: Fields): void {
    const [version, blockBits, nodes] = [fields.size(), Math.log2(fields.size()), fields.size()];
    if (version !== 1 || !Number.isInteger(blockBits) || blockBits > 56) return;
    this.topology.blockBits = blockBits;
    fields.list(() => {
      const [node, , blocks] = fields.list(() => fields.size(), 3);
      if (blocks > MAX_MEMORY_BLOCKS) throw new RangeError("not a node");
      const bitmap = fields.bytes(8 * Math.ceil(blocks / 64));
      for (let block = 0; block < blocks; block++)
        if (bitmap[block >> 3] & (1 << (block & 7))) this.topology.blockNodes.set(block, node);
    }, nodes);
  }

  private addBuildIds(fields: Fields): void {
    while (fields.remaining) {
      fields.skip(4);
      this.addBuildId(fields.u16(), fields.take(fields.u16() - 8));
    }
  }
}

function eventNames(fields: Fields): string[] {
  const [count, attrBytes] = [fields.u32(), fields.u32()];
  return fields.list(() => {
    fields.skip(attrBytes);
    const ids = fields.u32();
    const name = fields.sizedText();
    fields.skip(8 * ids);
    return name;
  }, count);
}

/** perf keeps at most 20 bytes of a build ID, and older versions pad a shorter one with zeros. */
export function sameBuildId(a: string, b: string): boolean {
  return a.slice(0, 40).padEnd(40, "0") === b.slice(0, 40).padEnd(40, "0");
}
