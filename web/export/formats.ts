/** The formats of other tools, and which captures can give them. */
import { formatList } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import type { Capability, Source } from "../engine/index.ts";
import { usualCommand } from "../perf/advice/recipes.ts";

export interface FormatSpec {
  title: string;
  about: string;
  suffix: string;
  /** The capability that a capture's source must have. Every source can give a format that has none. */
  needs?: Capability;
  /** What it is made of, for the refusal. */
  madeOf: string;
  /** Whether a file of it describes one binary. */
  isOfOneBinary?: boolean;
  isText: boolean;
}

export const EXPORTS = {
  autofdo: {
    title: "AutoFDO",
    about: "Ranges and branches, for `create_llvm_prof` and `create_gcov`.",
    suffix: "autofdo.txt",
    needs: "exactCounts",
    madeOf: "every range of instructions that ran",
    isText: true,
  },
  "llvm-profgen": {
    title: "llvm-profgen",
    about: "For `llvm-profgen --unsymbolized-profile`, and then `clang -fprofile-sample-use`.",
    suffix: "profgen.txt",
    needs: "exactCounts",
    madeOf: "every range of instructions that ran",
    isOfOneBinary: true,
    isText: true,
  },
  bolt: {
    title: "BOLT",
    about: "Branches, for `perf2bolt --pa`, and then `llvm-bolt`.",
    suffix: "bolt.txt",
    needs: "branches",
    madeOf: "branches and their targets",
    isOfOneBinary: true,
    isText: true,
  },
  lcov: {
    title: "LCOV",
    about: "Coverage of lines, functions and branches, for `genhtml`.",
    suffix: "info",
    needs: "exactCounts",
    madeOf: "every instruction that ran",
    isText: true,
  },
  pprof: {
    title: "pprof",
    about: "The profile, for `pprof` and continuous profilers.",
    suffix: "pb.gz",
    madeOf: "a profile",
    isText: false,
  },
  folded: {
    title: "Folded stacks",
    about: "A line for each stack, for any tool that draws flame graphs.",
    suffix: "folded",
    madeOf: "a profile",
    isText: true,
  },
  perfetto: {
    title: "Perfetto",
    about: "Every call as Trace Event JSON, for Perfetto and speedscope.",
    suffix: "trace.json",
    needs: "exactCounts",
    madeOf: "every call",
    isText: true,
  },
  parquet: {
    title: "Parquet",
    about: "A row for each sample or range, with names, for DuckDB and Spark.",
    suffix: "parquet",
    needs: "instructionCounts",
    madeOf: "SPE samples or executed ranges",
    isText: false,
  },
} satisfies Record<string, FormatSpec>;

export type ExportFormat = keyof typeof EXPORTS;
export const EXPORT_FORMATS = Object.keys(EXPORTS) as ExportFormat[];
export const specOf = (format: ExportFormat): FormatSpec => EXPORTS[format];

function canGive(source: Source, format: ExportFormat): boolean {
  const { needs } = specOf(format);
  return !needs || source.has[needs];
}

/** Returns the refusal if a capture with this name and source cannot give the format. */
export function whyNot(format: ExportFormat, name: string, source: Source): InputError | undefined {
  if (canGive(source, format)) return undefined;
  const { title, madeOf } = specOf(format);
  const others = EXPORT_FORMATS.filter((each) => canGive(source, each));
  const doesNot = source.unit === "samples" ? "do not" : "does not";
  return new InputError(
    `${title} needs ${madeOf}, which the ${source.holds} of ${name} ${doesNot} show.`,
    `Record with \`${usualCommand("trace")}\`. This capture gives ${formatList(others, 8)}.`,
  );
}
