/** The formats of other tools, and which captures can give them. */
import { formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { CaptureKind } from "../engine/index.ts";
import { usualCommand } from "../perf/advice/recipes.ts";

export interface FormatSpec {
  title: string;
  about: string;
  suffix: string;
  kinds: readonly CaptureKind[];
  /** What it needs of a capture. */
  needs: string;
  /** Whether a file of it describes one binary. */
  isOfOneBinary?: boolean;
  isText: boolean;
}

const ALL: CaptureKind[] = ["etm", "spe", "plain"];

export const EXPORTS = {
  autofdo: {
    title: "AutoFDO",
    about: "Ranges and branches, for `create_llvm_prof` and `create_gcov`.",
    suffix: "autofdo.txt",
    kinds: ["etm"],
    needs: "every range of instructions that ran",
    isText: true,
  },
  "llvm-profgen": {
    title: "llvm-profgen",
    about: "For `llvm-profgen --unsymbolized-profile`, and then `clang -fprofile-sample-use`.",
    suffix: "profgen.txt",
    kinds: ["etm"],
    needs: "every range of instructions that ran",
    isOfOneBinary: true,
    isText: true,
  },
  bolt: {
    title: "BOLT",
    about: "Branches, for `perf2bolt --pa`, and then `llvm-bolt`.",
    suffix: "bolt.txt",
    kinds: ["etm", "spe"],
    needs: "branches and their targets",
    isOfOneBinary: true,
    isText: true,
  },
  lcov: {
    title: "LCOV",
    about: "Coverage of lines, functions and branches, for `genhtml`.",
    suffix: "info",
    kinds: ["etm"],
    needs: "every instruction that ran",
    isText: true,
  },
  pprof: {
    title: "pprof",
    about: "The profile, for `pprof` and continuous profilers.",
    suffix: "pb.gz",
    kinds: ALL,
    needs: "a profile",
    isText: false,
  },
  folded: {
    title: "Folded stacks",
    about: "A line for each stack, for any tool that draws flame graphs.",
    suffix: "folded",
    kinds: ALL,
    needs: "a profile",
    isText: true,
  },
  perfetto: {
    title: "Perfetto",
    about: "Every call as Trace Event JSON, for Perfetto and speedscope.",
    suffix: "trace.json",
    kinds: ["etm"],
    needs: "every call",
    isText: true,
  },
  parquet: {
    title: "Parquet",
    about: "A row for each sample or range, with names, for DuckDB and Spark.",
    suffix: "parquet",
    kinds: ["etm", "spe"],
    needs: "SPE samples or executed ranges",
    isText: false,
  },
} satisfies Record<string, FormatSpec>;

export type ExportFormat = keyof typeof EXPORTS;
export const EXPORT_FORMATS = Object.keys(EXPORTS) as ExportFormat[];
export const specOf = (format: ExportFormat): FormatSpec => EXPORTS[format];

export const KIND_NAMES: Record<CaptureKind, string> = {
  etm: "instruction trace",
  spe: "SPE samples",
  plain: "ordinary samples",
};

export function whyNot(format: ExportFormat, name: string, kind: CaptureKind): InputError | undefined {
  const { title, needs, kinds } = specOf(format);
  if (kinds.includes(kind)) return undefined;
  const others = EXPORT_FORMATS.filter((each) => specOf(each).kinds.includes(kind));
  return new InputError(
    `${title} needs ${needs}, which the ${KIND_NAMES[kind]} of ${name} do${kind === "etm" ? "es" : ""} not show.`,
    `Record with \`${usualCommand(kinds[0] === "spe" ? "latency" : "trace")}\`. This capture gives ${formatList(others, 8)}.`,
  );
}
