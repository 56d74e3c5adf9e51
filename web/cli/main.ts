import { constants } from "node:os";
import { fileURLToPath } from "node:url";
import { Command, CommanderError, Option } from "commander";
import { version } from "../../package.json";
import { COMPARED } from "../analyses/compare/change.ts";
import { REPORT_KEYS } from "../analyses/index.ts";
import { LINE_SIZES } from "../analyses/memory/cache-lines.ts";
import { SOUGHT_KINDS } from "../analyses/packets/packet.ts";
import { InputError } from "../base/input-error.ts";
import { AXES } from "../core/enums.ts";
import { loadCore } from "../core/module.ts";
import { EXPORT_FORMATS } from "../export/formats.ts";
import { printable } from "../export/text-tables.ts";
import type { Host } from "../io/host.ts";
import { nodeHost } from "../io/node/host.ts";
import { GOAL_NAMES } from "../perf/advice/recipes.ts";
import { annotate } from "./commands/annotate.ts";
import { calls, DEFAULT_INSTRUCTIONS, instructions, why } from "./commands/calls.ts";
import type { DiffOptions } from "./commands/diff.ts";
import type { DoctorOptions } from "./commands/doctor.ts";
import { dump } from "./commands/dump.ts";
import type { ExportCall } from "./commands/export.ts";
import { info } from "./commands/info.ts";
import { binaries, ranges, samples } from "./commands/lists.ts";
import { DEFAULT_LIMIT, report } from "./commands/report.ts";
import {
  acceptAnyCase,
  fileOffset,
  namesAmong,
  parseTimeFilter,
  percentage,
  repeated,
  wholeNumber,
} from "./filters.ts";
import { addCommonOptions, addSharingOptions, type CommonOptions, type SharingOptions } from "./options.ts";
import { OutputClosed } from "./output.ts";
import { type Run, runOnCapture } from "./run.ts";

const Exit = { BAD_INPUT: 1, WRONG_CALL: 2, REGRESSION: 3, UNDECIDED: 4 };
const EXAMPLES = `
Examples:
  sightline doctor --goal memory -- ./job
  sightline open perf.data --symbols ./build
  sightline report perf.data --symbols perf.data.tar.bz2
  sightline annotate perf.data --symbols ./job --sources . --function walk
  sightline calls perf.data --symbols ./server --function handle_request
  sightline why perf.data --symbols ./server
  sightline diff old.data new.data --symbols ./builds --fail-above 5
  sightline export perf.data --symbols ./server --format bolt -o server.bolt.txt
  sightline bundle perf.data --symbols ./server -o slow.sightline
  xzcat perf.data.xz | sightline samples - --format tsv

The exit status is 0 when there is a result, even with gaps, 1 for input that
cannot be used, 2 for a wrong call, 3 when \`diff\` finds a regression, and 4
when what a capture lacks could hide one.`;

/** The build puts these beside the bundled script. */
const beside = (path: string): URL => new URL(path, import.meta.url);
const SITE = fileURLToPath(beside("../web"));
const FILE = "a capture, its folder or archive, a trace snapshot, a bundle, or - for standard input";
const host = (): Host => nodeHost(beside("sightline.wasm"), beside("worker.js"));

const program = new Command("sightline")
  .description("See what an Arm CPU did: CoreSight ETM/ETE trace and SPE samples from perf.data.")
  .option("-V, --version", "show the version, and OpenCSD's")
  .addHelpText("after", EXAMPLES)
  .showHelpAfterError("Add --help to see how it is called.")
  .exitOverride();

/** With `subject`, the command is about one function, and `--function` names it instead of filtering. */
function captureCommand<Options>(
  name: string,
  about: string,
  action: (run: Run, options: Options) => Promise<void>,
  { own = [], subject }: { own?: Option[]; subject?: "required" | "optional" } = {},
): void {
  const command = program.command(name).description(about).argument("<file>", FILE);
  for (const option of own) command.addOption(option);
  addCommonOptions(command).action((file: string, given: CommonOptions & Options) => {
    const named = given.function?.length ?? 0;
    if (subject && (named > 1 || (subject === "required" && named === 0)))
      command.error("error: name one function with --function");
    const options = subject ? { ...given, function: undefined, subject: given.function?.[0] } : given;
    return runOnCapture(host(), file, { ...options, quiet: action === info }, (run) => action(run, options));
  });
}

const estimate = (): Option =>
  new Option("--estimate", "scale samples by the sampling interval, to estimated operations");
const axis = (): Option =>
  new Option(
    "--axis <unit>",
    "what calls are measured in (default: the first that the trace allows)",
  ).choices(AXES);
const limit = (): Option =>
  new Option(
    "--limit <n>",
    `the most rows; 0 for all (default: ${DEFAULT_LIMIT} in a table, else all)`,
  ).argParser(wholeNumber(0, 2 ** 31));
const size = (flags: string, about: string, sizes: readonly number[]): Option =>
  new Option(flags, about).choices(sizes.map(String));

captureCommand("info", "what the capture holds, and what is wrong with it", info);
captureCommand("report", "instructions or samples by function, source line, data and more", report, {
  own: [
    new Option("--by <key>", "what a row stands for").choices(REPORT_KEYS).default("function"),
    limit(),
    size("--line-size <bytes>", "of a cache line", LINE_SIZES).default("64"),
    size("--page-size <bytes>", "of a page", [4096, 16384, 65536, 2097152]).default("4096"),
    estimate(),
    new Option(
      "--inclusive",
      "add calls, and instructions and time with callees, to the functions of a trace",
    ),
    axis(),
    new Option("--no-insights", "leave them out of a table for people, which saves a pass"),
  ],
});
captureCommand("annotate", "a function's instructions and source lines, with their counts", annotate, {
  own: [estimate()],
  subject: "required",
});
captureCommand("calls", "every call of a function (ETM)", calls, {
  own: [
    axis(),
    new Option("--slowest <n>", "only so many, the slowest first, with p50, p99 and max").argParser(
      wholeNumber(1, 2000),
    ),
  ],
  subject: "required",
});
captureCommand(
  "why",
  "a function's slowest call, or the one that stands out most, against the typical call (ETM)",
  why,
  { own: [axis()], subject: "optional" },
);
captureCommand("instructions", "what a thread ran, in order; by default, how it ended (ETM)", instructions, {
  own: [
    new Option("--from <position>", "after so many of the thread's instructions").argParser(
      wholeNumber(0, Number.MAX_SAFE_INTEGER),
    ),
    new Option("--count <n>", `how many (default: ${DEFAULT_INSTRUCTIONS})`).argParser(
      wholeNumber(1, Number.MAX_SAFE_INTEGER),
    ),
  ],
});
captureCommand(
  "binaries",
  "each mapped file: whether it was found, what it offers, and what waits on it",
  binaries,
);
captureCommand("ranges", "the address ranges that ran, each thread in order (ETM)", ranges);
captureCommand("samples", "every sample (SPE)", samples);
captureCommand("dump", "the file's records, and the frames and packets of its trace", dump, {
  own: [
    new Option("--from <offset>", "in the file; hexadecimal with 0x").argParser(fileOffset),
    new Option("--until <offset>", "up to this one").argParser(fileOffset),
    new Option("--kind <list>", "such as overflow, sync, pc, record or MMAP2").argParser(
      namesAmong(SOUGHT_KINDS),
    ),
    new Option("--count <n>", "the most rows").argParser(wholeNumber(1, Number.MAX_SAFE_INTEGER)),
  ],
});
addCommonOptions(
  program
    .command("export")
    .description("a file for a compiler, a coverage tool, a viewer or a database")
    .argument("<files...>", "captures or bundles, which are added up")
    .addOption(axis())
    .option(
      "--shortest <n>",
      "for perfetto: leave out calls shorter than this, on the axis",
      wholeNumber(0, 2 ** 53),
    ),
  EXPORT_FORMATS,
).action(async (files: string[], options: ExportCall) => {
  const { exportCaptures } = await import("./commands/export.ts");
  await exportCaptures(host(), files, options);
});
addCommonOptions(
  program
    .command("diff")
    .description("what changed from one capture to another, or between two times of one")
    .argument("<a>", "the capture before")
    .argument("[b]", "the capture after")
    .addOption(new Option("--by <key>", "what a row stands for").choices(COMPARED).default("function"))
    .addOption(limit())
    .option(
      "--fail-above <percent>",
      "exit with 3 if a total has grown by more, beyond sampling noise, and with 4 if that cannot be told",
      percentage,
    )
    .option("--normalize", "scale A to B's total, to compare shares")
    .option("--time-a <range>", "--time, for A alone", parseTimeFilter)
    .option("--time-b <range>", "--time, for B alone", parseTimeFilter)
    .option("--symbols-a <path>", "--symbols, for A alone", repeated)
    .option("--symbols-b <path>", "--symbols, for B alone", repeated),
).action(async (a: string, b: string | undefined, options: DiffOptions, command: Command) => {
  if (b === undefined && !(options.timeA && options.timeB))
    command.error("error: name two captures, or two times of one with --time-a and --time-b");
  const { diff } = await import("./commands/diff.ts");
  const { regressions, doubts } = await diff(host(), a, b, options);
  if (regressions.length) process.exitCode = Exit.REGRESSION;
  else if (doubts.length) process.exitCode = Exit.UNDECIDED;
});
program
  .command("doctor")
  .description("whether this machine can record SPE or CoreSight, and the command to do it")
  .argument("[program...]", "what is to be recorded, after --")
  .addOption(
    new Option("--goal <goal>", "what you want to learn (default: list them all)").choices(GOAL_NAMES),
  )
  .addOption(new Option("--per-thread", "record one thread").conflicts("allCpus"))
  .option("-a, --all-cpus", "record the whole system")
  .option("--kernel", "record the kernel too")
  .option("--sysfs <folder>", "read this in place of /sys, and `proc` beside it", "/sys")
  .addOption(
    new Option("--format <format>", "how results are written").choices(["table", "json"]).default("table"),
  )
  .action(async (workload: string[], options: DoctorOptions) => {
    const { doctor } = await import("./commands/doctor.ts");
    doctor(workload, options);
  });
addSharingOptions(
  program
    .command("bundle")
    .description("one file to pass on: a .sightline or, if -o ends with .html, a page that opens by itself")
    .argument("<file>", FILE),
).action(async (file: string, options: SharingOptions) => {
  const { bundle } = await import("./commands/bundle.ts");
  await bundle(host(), SITE, file, options);
});
addSharingOptions(
  program
    .command("publish")
    .description("a static site in the folder that -o names: the page, and a bundle of each capture")
    .argument("[files...]", "captures or bundles"),
).action(async (files: string[], options: SharingOptions, command: Command) => {
  const folder = options.output ?? command.error("error: name the site's folder with -o");
  const { publish } = await import("./commands/publish.ts");
  await publish(host(), SITE, files, folder, options);
});
addCommonOptions(
  program
    .command("open")
    .description("serve the page on this machine, with a capture if one is named")
    .argument("[file]", FILE)
    .option("--port <n>", "the port on loopback", wholeNumber(0, 65535))
    .option("--no-browser", "only print the address"),
).action(async (file: string | undefined, options: CommonOptions & { browser: boolean }) => {
  const { open } = await import("./commands/open.ts");
  await open(host(), SITE, file, options);
});

for (const command of program.commands) command.options.forEach(acceptAnyCase);

// Exiting, unlike dying, removes temporary files.
for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"] as const)
  process.on(signal, () => process.exit(128 + constants.signals[signal]));

try {
  if (["-V", "--version"].includes(process.argv[2])) {
    console.log(`sightline ${version}\nOpenCSD ${(await loadCore(host().module)).openCsdVersion()}`);
  } else {
    await program.parseAsync();
  }
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : Exit.WRONG_CALL;
  } else if (!(error instanceof OutputClosed)) {
    const isInput = error instanceof InputError;
    console.error(isInput ? `sightline: ${printable(error.message)}\n  ${printable(error.fix)}` : error);
    if (!isInput)
      console.error(
        "sightline: that is a fault in Sightline. Please report it, with the capture if you can.",
      );
    process.exitCode = Exit.BAD_INPUT;
  }
}
