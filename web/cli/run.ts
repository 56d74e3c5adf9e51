/** What all commands that read a capture have in common. */
import { statSync } from "node:fs";
import { type Command, Option } from "commander";
import type { Capture } from "../engine/capture.ts";
import type { Filter } from "../engine/filter.ts";
import type { Finding } from "../engine/findings.ts";
import type { Control, Host } from "../engine/host.ts";
import type { Column } from "../engine/tables.ts";
import { type Format, FORMATS, printable, tableWriter } from "../export/text-tables.ts";
import { InputError } from "../perf/source.ts";
import { parseIds, parseTimeFilter, type TimeFilter, timesOfShares, wholeNumber } from "./filters.ts";
import { captureFile, openCapture } from "./inputs.ts";
import { Output } from "./output.ts";
import { ProgressBar } from "./progress.ts";

export interface CommonOptions {
  symbols?: string[];
  format: Format;
  cpu?: number[];
  pid?: number[];
  tid?: number[];
  time?: TimeFilter;
  jobs?: number;
  decoder?: "auto" | "opencsd";
  pieceBytes?: number;
  output?: string;
}

/** What a command works with. */
export interface Run {
  capture: Capture;
  filter: Filter;
  control: Control;
  format: Format;
  write: (text: string) => Promise<void>;
}

const MOST_WARNINGS = 8;

export function addCommonOptions(command: Command): Command {
  return command
    .option(
      "--symbols <path>",
      "a binary, folder, sysroot, build-ID cache or `perf archive` tarball (repeatable)",
      (path, all: string[] = []) => [...all, path],
    )
    .addOption(new Option("--format <format>", "how results are written").choices(FORMATS).default("table"))
    .option("-o, --output <file>", "write to a file, not to standard output")
    .option("--cpu <list>", "only these CPUs, such as 0,2-3", parseIds)
    .option("--pid <list>", "only these processes", parseIds)
    .option("--tid <list>", "only these threads", parseIds)
    .option(
      "--time <range>",
      "only START,STOP in seconds, or a share such as 0%-10% or 10%/2",
      parseTimeFilter,
    )
    .option("--jobs <n>", "workers (default: the least of the cores, the pieces and 16)", wholeNumber(1, 256))
    .addOption(
      new Option("--decoder <name>", "for diagnosis; changes no result").choices(["auto", "opencsd"]),
    )
    .option("--piece-bytes <n>", "for diagnosis; changes no result", wholeNumber(16, 2 ** 30));
}

export async function filterOf(
  capture: Capture,
  { cpu, pid, tid, time }: CommonOptions,
  control: Control,
): Promise<Filter> {
  const filter = { cpus: cpu, pids: pid, tids: tid };
  if (!time || "times" in time) return { ...filter, ...time };
  const { span, count, timeline } = await capture.summary({}, control);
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

export async function writeTable<Row>(
  run: Run,
  columns: readonly Column<Row>[],
  batches: AsyncIterable<Row[]> | Row[][],
): Promise<void> {
  const writer = tableWriter(run.format, columns);
  for await (const rows of batches) await run.write(writer.rows(rows));
  await run.write(writer.end());
}

function warn(findings: Finding[]): void {
  const warnings = findings.filter(({ severity }) => severity === "warning");
  const shown = warnings.slice(0, MOST_WARNINGS);
  shown.forEach(({ id, message, fix }, n) => {
    console.error(`sightline: warning: ${printable(message)}`);
    if (shown[n + 1]?.id !== id)
      console.error(`  ${fix}${id === "missing-binary" ? " Name it with --symbols." : ""}`);
  });
  if (warnings.length > shown.length)
    console.error(`sightline: \`sightline info\` lists ${warnings.length - shown.length} more.`);
}

function refuseToOverwrite(output: string | undefined, inputs: string[]): void {
  const identity = (path: string): string | undefined => {
    try {
      const status = statSync(path);
      return status.isFile() ? `${status.dev} ${status.ino}` : undefined;
    } catch {
      return undefined;
    }
  };
  const target = output === undefined ? undefined : identity(output);
  if (target && inputs.some((input) => identity(input) === target)) {
    throw new InputError(`${output} is also an input, and would be lost.`, "Choose another place with -o.");
  }
}

/** Opens the capture, runs `command`, and then warns of what decoding met, unless it is `quiet`. */
export async function runOnCapture(
  host: Host,
  path: string,
  options: CommonOptions & { quiet?: boolean },
  command: (run: Run) => Promise<void>,
): Promise<void> {
  refuseToOverwrite(options.output, [path, ...(options.symbols ?? [])]);
  const output = new Output(options.output === "-" ? undefined : options.output);
  const bar = new ProgressBar();
  let capture: Capture | undefined;
  try {
    capture = await openCapture(host, await captureFile(host, path), {
      ...options,
      onProgress: bar.phase("Indexing"),
    });
    const control = { onProgress: bar.phase("Decoding") };
    const write = (text: string): Promise<void> => {
      if (output.isTerminal) bar.clear();
      return output.write(text);
    };
    await command({
      capture,
      filter: await filterOf(capture, options, control),
      control,
      format: options.format,
      write,
    });
    await output.commit();
    bar.clear();
    if (!options.quiet) warn(capture.health().findings);
  } catch (error) {
    bar.clear();
    // A missing binary is the likeliest reason why a function is not found.
    if (error instanceof InputError && capture)
      warn(capture.health().findings.filter(({ message }) => message !== error.message));
    throw error;
  } finally {
    capture?.close();
  }
}
