/** What all commands that read a capture have in common. */
import type { Column } from "../analyses/common/columns.ts";
import type { Control } from "../base/control.ts";
import { InputError } from "../base/input-error.ts";
import type { Capture, Filter } from "../engine/index.ts";
import { type Format, printable, tableWriter } from "../export/text-tables.ts";
import type { Host } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";
import type { Opened } from "../share/bundle/read.ts";
import { noteIfEmpty } from "./empty-selection.ts";
import { findInput, openCapture } from "./inputs.ts";
import { type CommonOptions, filterOf } from "./options.ts";
import { Output } from "./output.ts";
import { permissionsOf, refuseToOverwrite, refuseToOverwriteBinaries } from "./own-inputs.ts";
import { ProgressBar } from "./progress.ts";

/** What a command works with. */
export interface Run extends Opened {
  host: Host;
  filter: Filter;
  control: Control;
  format: Format;
  write: (data: string | Uint8Array) => Promise<void>;
}

const MAX_WARNINGS = 8;

export async function writeTable<Row>(
  run: Run,
  columns: readonly Column<Row>[],
  batches: AsyncIterable<Row[]> | Row[][],
): Promise<void> {
  const writer = tableWriter(run.format, columns);
  let count = 0;
  for await (const rows of batches) {
    count += rows.length;
    await run.write(writer.rows(rows));
  }
  await run.write(writer.end());
  if (!count) await noteIfEmpty(run);
}

function warn(findings: Finding[]): void {
  const warnings = findings.filter(({ severity }) => severity === "warning");
  const shown = warnings.slice(0, MAX_WARNINGS);
  shown.forEach(({ id, message, fix, command }, n) => {
    console.error(`sightline: warning: ${printable(message)}`);
    if (shown[n + 1]?.id === id) return;
    console.error(`  ${printable(fix)}${id === "missing-binary" ? " Name it with --symbols." : ""}`);
    if (command) console.error(`  ${command}`);
  });
  if (warnings.length > shown.length)
    console.error(`sightline: \`sightline info\` lists ${warnings.length - shown.length} more.`);
}

type RunOptions = CommonOptions & { quiet?: boolean };

/** One command's output, progress and captures. */
class Session {
  private readonly bar = new ProgressBar();
  private readonly captures = new Set<Capture>();
  /** What decoding met in the captures that have been closed. */
  private readonly findings: Finding[] = [];

  constructor(
    private readonly host: Host,
    private readonly output: Output,
    private readonly hasSeveral: boolean,
  ) {}

  readonly write = (data: string | Uint8Array): Promise<void> => {
    if (this.output.isTerminal) this.bar.clear();
    return this.output.write(data);
  };

  async open(path: string, options: CommonOptions): Promise<Run> {
    const { host, bar, write } = this;
    const opened = await openCapture(host, await findInput(host, path, options), {
      ...options,
      onProgress: bar.phase("Indexing"),
    });
    this.captures.add(opened.capture);
    const { output } = this;
    if (output.path !== undefined) await refuseToOverwriteBinaries(output.path, opened.capture);
    output.derivesFrom(permissionsOf(path, opened.capture));
    const control = { onProgress: bar.phase("Decoding") };
    const filter = await filterOf(opened.capture, options, control);
    return { ...opened, host, filter, control, format: options.format, write };
  }

  close({ capture }: Pick<Run, "capture">): void {
    const prefix = this.hasSeveral ? `${capture.info.name}: ` : "";
    for (const finding of capture.health().findings)
      this.findings.push({ ...finding, message: prefix + finding.message });
    this.captures.delete(capture);
    capture.close();
  }

  /** Returns the findings of all captures. */
  end(): Finding[] {
    this.bar.clear();
    for (const capture of this.captures) this.close({ capture });
    return this.findings;
  }
}

/** Runs `command`, and then warns of what decoding met, unless it is `quiet`. */
export async function withSession<Result>(
  host: Host,
  inputs: string[],
  options: RunOptions,
  command: (session: Session) => Promise<Result>,
): Promise<Result> {
  const path = options.output === "-" ? undefined : options.output;
  const named = [
    ...inputs,
    ...(options.map ?? []).map((each) => each.path),
    ...(options.symbols ?? []),
    ...(options.sources ?? []),
  ];
  if (path !== undefined) await refuseToOverwrite(host, path, named);
  const output = new Output(path);
  const session = new Session(host, output, new Set(inputs).size > 1);
  try {
    const result = await command(session);
    await output.commit();
    const findings = session.end();
    if (!options.quiet) warn(findings);
    return result;
  } catch (error) {
    const findings = session.end();
    // A missing binary is the likeliest reason why a function is not found.
    if (error instanceof InputError) warn(findings.filter(({ message }) => !error.message.endsWith(message)));
    throw error;
  }
}

export function runOnCapture(
  host: Host,
  path: string,
  options: RunOptions,
  command: (run: Run) => Promise<void>,
): Promise<void> {
  return withSession(host, [path], options, async (session) => command(await session.open(path, options)));
}
