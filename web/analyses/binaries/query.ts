/** Every file that was mapped as code, and what became of the search for it. */
import { compare } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import { quoted } from "../../base/shell.ts";
import { type QueryContext, type ResolvedFilter, summarize } from "../../engine/index.ts";
import type { BinaryStatus, Offer } from "../../symbols/binary-status.ts";

export interface BinaryRow extends BinaryStatus {
  offers: Offer[];
  /** Instructions or samples in it. */
  count: number;
  /** Without it: its samples, or how often the trace entered it and was lost. */
  waiting: number;
}

export interface Binaries {
  unit: "instructions" | "samples";
  rows: BinaryRow[];
  /** Collects the missing ones on the traced machine. */
  command?: string;
}

/** Beyond so many, a file that nothing ran in is not searched for. */
const MAX_SEARCHED = 2000;

function commandFor(missing: BinaryRow[], isAndroid: boolean): string | undefined {
  const paths = missing.flatMap(({ kind, path, pid }) =>
    kind === "anonymous"
      ? [`/tmp/perf-${pid}.map`]
      : path.startsWith("/")
        ? [path.replace(/!\/.*| \(deleted\)$/, "")]
        : [],
  );
  const files = [...new Set(paths)].map(quoted).join(" ");
  const steps = [
    files &&
      (isAndroid
        ? `for file in ${files}; do mkdir -p "binaries\${file%/*}"; adb pull "$file" "binaries$file"; done`
        : `tar -czhf binaries.tar.gz ${files}`),
    missing.some(({ kind }) => kind === "kernel") && !isAndroid && "sudo cat /proc/kallsyms > kallsyms",
  ];
  return steps.filter(Boolean).join("\n") || undefined;
}

export async function binaries(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<Binaries> {
  const { recording, symbols, scanner } = context;
  const { unit, functions } = await summarize(context, filter, passOf(control, 0, 2));
  const [counts, entries] = [new Map<number, number>(), new Map<number, number>()];
  for (const { image, count } of functions) counts.set(image, (counts.get(image) ?? 0) + count);
  for (const { kind, image, count } of scanner.health.total().gaps)
    if (kind === "missing-code") entries.set(image, count);
  const mapped = recording.mappings.filter(({ executable }) => executable).map(({ image }) => image);
  const ran = new Set([...counts.keys(), ...entries.keys()]);
  const images = [...new Set([...ran, ...mapped])].filter((image, n) => {
    const { kind } = recording.images[image];
    return kind !== "placeholder" && (ran.has(image) || (kind !== "anonymous" && n < MAX_SEARCHED));
  });

  const rows: BinaryRow[] = [];
  for (const image of images) {
    control.signal?.throwIfAborted();
    const { status, offers } = await symbols.survey(image, ran.has(image));
    const count = counts.get(image) ?? 0;
    const waiting = status.status === "found" ? 0 : unit === "samples" ? count : (entries.get(image) ?? 0);
    rows.push({ ...status, offers, count, waiting });
    passOf(control, 1, 2).onProgress?.(rows.length / images.length);
  }
  rows.sort((a, b) => b.waiting - a.waiting || b.count - a.count || compare(a.path, b.path));
  const missing = rows.filter(({ waiting, kind }) => waiting && (kind !== "anonymous" || unit === "samples"));
  return { unit, rows, command: commandFor(missing, !!recording.machine.android) };
}
