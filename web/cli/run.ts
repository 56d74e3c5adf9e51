/** What all commands that read a capture have in common. */
import { statSync } from "node:fs";
import type { Capture } from "../engine/capture.ts";
import type { Filter } from "../engine/filter.ts";
import type { Finding } from "../engine/health/finding.ts";
import type { Control, Host } from "../engine/host.ts";
import type { Column } from "../engine/tables/columns.ts";
import { type Format, printable, tableWriter } from "../export/text-tables.ts";
import { InputError } from "../perf/source.ts";
import type { Opened } from "../share/bundle/read.ts";
import { findInput, openCapture } from "./inputs.ts";
import { type CommonOptions, filterOf } from "./options.ts";
import { Output } from "./output.ts";
import { ProgressBar } from "./progress.ts";

/** What a command works with. */
export interface Run extends Opened {
  host: Host;
  filter: Filter;
  control: Control;
  format: Format;
  write: (data: string | Uint8Array) => Promise<void>;
}

const MOST_WARNINGS = 8;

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
  shown.forEach(({ id, message, fix, command }, n) => {
    console.error(`sightline: warning: ${printable(message)}`);
    if (shown[n + 1]?.id === id) return;
    console.error(`  ${printable(fix)}${id === "missing-binary" ? " Name it with --symbols." : ""}`);
    if (command) console.error(`  ${command}`);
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
  refuseToOverwrite(options.output, [
    path,
    ...(options.map ?? []).map((each) => each.path),
    ...(options.symbols ?? []),
    ...(options.sources ?? []),
  ]);
  const output = new Output(options.output === "-" ? undefined : options.output);
  const bar = new ProgressBar();
  let capture: Capture | undefined;
  try {
    const opened = await openCapture(host, await findInput(host, path, options), {
      ...options,
      onProgress: bar.phase("Indexing"),
    });
    capture = opened.capture;
    const control = { onProgress: bar.phase("Decoding") };
    const write = (data: string | Uint8Array): Promise<void> => {
      if (output.isTerminal) bar.clear();
      return output.write(data);
    };
    await command({
      ...opened,
      host,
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
