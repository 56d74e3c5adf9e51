/** How `perf record` was run, and on what machine; and the attributes and features that say so. */
import { concat, type Integer, padded, u32, u64 } from "../bytes.ts";
import { Feature, PMU_TYPE, sizedString, TRACE_EVENT_ID, TRACKING_EVENT_ID } from "./records.ts";

export interface Settings {
  pmu: string;
  cpus: number;
  midr: number;
  /** The event's terms, such as `timestamp=15`. */
  terms: string;
  userOnly: boolean;
  /** The rest of the command line, such as `-a`. It is only text. */
  options: string;
  /** Whether buffers belong to threads instead of CPUs. */
  perThread: boolean;
  /** Whether the records' trailer has a time. */
  timed: boolean;
  cpuInTrailer: boolean;
  /** Whether ordinary samples have them. */
  callChains: boolean;
  /** Whether build IDs are in the MMAP2 records instead of a feature section. */
  buildIdInMmap: boolean;
  /** Of the trace event: `config`, `config1` and `config2`, and the sampling period. */
  config: Integer[];
  period: number;
  /** Samples a second, in place of the period. */
  frequency?: number;
  /** Whether each ordinary sample says its own period. */
  samplePeriods: boolean;
  /** Whether ordinary samples have the user's registers and a copy of the stack, as with `--call-graph dwarf`. */
  stackCopies: boolean;
  /** Whether the records have the clock of `perf record -k`. */
  clockId: boolean;
  /** The kernel's release. */
  kernel: string;
}

export const DEFAULT_SETTINGS: Settings = {
  pmu: "cs_etm",
  cpus: 1,
  midr: 0x410fd4f0,
  terms: "",
  userOnly: false,
  options: "",
  perThread: false,
  timed: true,
  cpuInTrailer: true,
  callChains: false,
  buildIdInMmap: false,
  config: [],
  period: 1,
  samplePeriods: false,
  stackCopies: false,
  clockId: false,
  kernel: "6.12.0",
};

export const ATTR_BYTES = 136;
/** `sample_regs_user` for x29, x30, sp and pc, and `sample_stack_user`. */
const USER_REGISTERS = 0xfn << 29n;
export const STACK_COPY_BYTES = 256;

const SampleType = {
  IP: 1,
  TID: 2,
  TIME: 4,
  CALLCHAIN: 0x20,
  CPU: 0x80,
  PERIOD: 0x100,
  REGS_USER: 0x1000,
  STACK_USER: 0x2000,
  IDENTIFIER: 0x10000,
};
const FORMAT_ID = 4;
const Software = { TYPE: 1, DUMMY: 9 };
const AttrBit = {
  disabled: 0n,
  exclude_kernel: 5n,
  exclude_hv: 6n,
  mmap: 8n,
  comm: 9n,
  freq: 10n,
  task: 13n,
  sample_id_all: 18n,
  mmap2: 23n,
  comm_exec: 24n,
  use_clockid: 25n,
  build_id: 34n,
};

const flags = (...names: (keyof typeof AttrBit)[]) =>
  names.reduce((bits, name) => bits | (1n << AttrBit[name]), 0n);

const eventName = ({ pmu, terms, userOnly }: Settings) => `${pmu}/${terms}/${userOnly ? "u" : ""}`;

export function eventsOf(settings: Settings): { name: string; attr: Uint8Array; id: number }[] {
  const { IP, TID, TIME, CALLCHAIN, CPU, PERIOD, REGS_USER, STACK_USER, IDENTIFIER } = SampleType;
  const sampleType =
    IP |
    TID |
    IDENTIFIER |
    (settings.timed ? TIME : 0) |
    (settings.cpuInTrailer ? CPU : 0) |
    (settings.samplePeriods ? PERIOD : 0) |
    (settings.stackCopies ? REGS_USER | STACK_USER : 0) |
    (settings.callChains ? CALLCHAIN : 0);
  const common =
    flags("disabled", "sample_id_all") |
    (settings.userOnly ? flags("exclude_kernel", "exclude_hv") : 0n) |
    (settings.clockId ? flags("use_clockid") : 0n);
  const tracking =
    flags("mmap", "comm", "task", "mmap2", "comm_exec") | (settings.buildIdInMmap ? flags("build_id") : 0n);
  const stack = settings.stackCopies ? [USER_REGISTERS, STACK_COPY_BYTES] : [];
  const attr = (
    type: number,
    [config = 0, config1 = 0, config2 = 0]: Integer[],
    period: number,
    bits: bigint,
  ) =>
    padded(
      concat(
        u32(type, ATTR_BYTES),
        u64(config, period, sampleType, FORMAT_ID, bits, 0, config1, config2, 0, ...stack),
      ),
      ATTR_BYTES,
    );
  return [
    {
      name: eventName(settings),
      attr: attr(
        PMU_TYPE,
        settings.config,
        settings.frequency ?? settings.period,
        common | (settings.frequency ? flags("freq") : 0n),
      ),
      id: TRACE_EVENT_ID,
    },
    {
      name: "dummy:u",
      attr: attr(Software.TYPE, [Software.DUMMY], 1, common | tracking),
      id: TRACKING_EVENT_ID,
    },
  ];
}

export function featuresOf(settings: Settings): Map<number, Uint8Array> {
  const command = `perf record -e ${eventName(settings)} ${settings.options}`.trim().split(" ");
  const events = eventsOf(settings).map(({ name, attr, id }) =>
    concat(attr, u32(1), sizedString(name), u64(id)),
  );
  const pmus = [u32(Software.TYPE), sizedString("software"), u32(PMU_TYPE), sizedString(settings.pmu)];
  return new Map([
    [Feature.HOSTNAME, sizedString("simulated")],
    [Feature.OSRELEASE, sizedString(settings.kernel)],
    [Feature.VERSION, sizedString("6.12.0")],
    [Feature.ARCH, sizedString("aarch64")],
    [Feature.NRCPUS, u32(settings.cpus, settings.cpus)],
    [Feature.CPUID, sizedString(`0x${settings.midr.toString(16).padStart(16, "0")}`)],
    [Feature.CMDLINE, concat(u32(command.length), ...command.map(sizedString))],
    [Feature.EVENT_DESC, concat(u32(events.length, ATTR_BYTES), ...events)],
    [Feature.PMU_MAPPINGS, concat(u32(2), ...pmus)],
  ]);
}
