/** The options of every command that reads a capture. */
import { type Command, Option } from "commander";
import type { Control } from "../base/control.ts";
import { InputError } from "../base/input-error.ts";
import { EVENT_FILTERS, LEVELS, TRAITS } from "../core/enums.ts";
import { type Capture, eventNamed, type Filter } from "../engine/index.ts";
import { type Format, FORMATS } from "../export/text-tables.ts";
import { baseName } from "../io/folders.ts";
import {
  addressRanges,
  exceptionLevels,
  namesAmong,
  parseIds,
  parseTimeFilter,
  repeated,
  type TimeFilter,
  timesOfShares,
  wholeNumber,
} from "./filters.ts";
import { addRawOptions, type RawOptions } from "./raw-options.ts";

export interface CommonOptions extends RawOptions {
  symbols?: string[];
  format: Format;
  cpu?: number[];
  pid?: number[];
  tid?: number[];
  time?: TimeFilter;
  el?: string[];
  function?: string[];
  binary?: string[];
  op?: Filter["ops"];
  level?: Filter["levels"];
  event?: string[];
  minLatency?: number;
  address?: Filter["addresses"];
  code?: Filter["code"];
  data?: string[];
  mapping?: string[];
  sources?: string[];
  jobs?: number;
  decoder?: "auto" | "opencsd";
  pieceBytes?: number;
  output?: string;
}

/** A command with `formats` of its own must be told one. */
export function addCommonOptions(command: Command, formats?: readonly string[]): Command {
  const format = new Option("--format <format>", "how results are written").choices(formats ?? FORMATS);
  command
    .option(
      "--symbols <path>",
      "a binary, folder, sysroot, build-ID cache, archive or list of symbols (repeatable)",
      repeated,
    )
    .option(
      "--sources <path>",
      "a folder or file of source code, matched by checksum or path (repeatable)",
      repeated,
    )
    .addOption(formats ? format.makeOptionMandatory() : format.default("table"))
    .option("-o, --output <file>", "write to a file, not to standard output")
    .optionsGroup("Filters:")
    .option("--cpu <list>", "only these CPUs, such as 0,2-3", parseIds)
    .option("--pid <list>", "only these processes", parseIds)
    .option("--tid <list>", "only these threads", parseIds)
    .option(
      "--time <range>",
      "only START,STOP in seconds, or a share such as 0%-10% or 10%/2",
      parseTimeFilter,
    )
    .option("--el <list>", "only these exception levels", exceptionLevels)
    .option(
      "--function <name>",
      "only this function (repeatable); for `calls`, `why` and `annotate`, the one to show",
      repeated,
    )
    .option("--binary <name>", "only code in this binary (repeatable)", repeated)
    .optionsGroup("Filters on samples:")
    .option("--op <list>", "any of these operations, such as load,store or atomic or sve", namesAmong(TRAITS))
    .option("--level <list>", `loads served by any of ${LEVELS.slice(1).join(",")}`, namesAmong(LEVELS))
    .option(
      "--event <list>",
      "the event of ordinary samples, such as cycles; or for SPE all of these, such as tlb-walk",
      repeated,
    )
    .option("--min-latency <cycles>", "at least this total latency", wholeNumber(0, 2 ** 31))
    .option("--address <range>", "data addresses: START-END or START+SIZE, in hexadecimal", addressRanges)
    .option("--code <range>", "instruction addresses, as `annotate` shows them", addressRanges)
    .option("--data <name>", "accesses to this variable (repeatable)", repeated)
    .option("--mapping <name>", "accesses to this mapping, such as [heap] (repeatable)", repeated)
    .optionsGroup("Decoding:")
    .option("--jobs <n>", "workers (default: the least of the cores, the pieces and 16)", wholeNumber(1, 256))
    .addOption(
      new Option("--decoder <name>", "for diagnosis; changes no result").choices(["auto", "opencsd"]),
    )
    .option("--piece-bytes <n>", "for diagnosis; changes no result", wholeNumber(16, 2 ** 30));
  return addRawOptions(command);
}

export interface SharingOptions extends CommonOptions {
  note?: string;
  anonymous?: boolean;
}

export function addSharingOptions(command: Command): Command {
  addCommonOptions(
    command
      .option("--note <text>", "shown to whoever opens it")
      .option("--anonymous", "remove the host name and the command line, or refuse"),
  );
  for (const option of command.options) {
    if (!option.helpGroupHeading?.startsWith("Filters")) continue;
    option.helpGroup("The view that opens first. The bundle still holds all of the capture:");
    option.description = option.description
      .replace(/^only /, "show ")
      .replace(/;.*`annotate`, the one to show$/, "");
  }
  return command;
}

/** A recorded event's name can have commas, so it is tried first. */
function eventsOf({ recording, info }: Capture, given: string[] = []): Pick<Filter, "sampled" | "events"> {
  if (!given.length) return {};
  const event = given.length === 1 ? eventNamed(recording, given[0]) : undefined;
  if (event || (info.trace !== "spe" && info.sampled.length)) return { sampled: event?.name ?? given.join() };
  try {
    return { events: given.flatMap((list) => namesAmong(EVENT_FILTERS)(list)) };
  } catch (error) {
    const others = info.sampled.map(({ name }) => name).join(", ");
    console.error(
      `error: --event ${given.join()}: ${(error as Error).message}${others && ` Or one of ${others}.`}`,
    );
    throw error;
  }
}

export async function filterOf(capture: Capture, options: CommonOptions, control: Control): Promise<Filter> {
  const { time, minLatency, code, data } = options;
  const files = capture.recording.images.flatMap(({ path, buildId }) => [
    path,
    baseName(path),
    buildId ?? path,
  ]);
  const asRecorded = (name: string): string =>
    files.includes(name) ? name : (files.find((each) => each.toLowerCase() === name.toLowerCase()) ?? name);
  const filter: Filter = {
    cpus: options.cpu,
    pids: options.pid,
    tids: options.tid,
    els: options.el?.map(Number),
    functions: options.function,
    binaries: options.binary?.map(asRecorded),
    ops: options.op,
    levels: options.level,
    ...eventsOf(capture, options.event),
    minLatency,
    addresses: options.address,
    code,
    data,
    mappings: options.mapping?.map(asRecorded),
  };
  if (!time || "times" in time) return { ...filter, ...time };
  const { span, count, timeline } = await capture.summary({ sampled: filter.sampled }, control);
  if (!count) return filter;
  if (span && timeline?.axis !== "instructions")
    return { ...filter, times: timesOfShares(time.shares, span) };
  if (time.shares.length > 1)
    throw new InputError(
      "This trace has no times, so only one share of its instructions can be selected.",
      "Give --time one range.",
    );
  const [{ from, until }] = time.shares;
  return { ...filter, instructions: { from: Math.round(from * count), until: Math.round(until * count) } };
}
