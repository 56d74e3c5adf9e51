/** Names that stay the same when a program is built again. */
import type { FunctionName } from "../../symbols/symbols.ts";

const CLONE = /(?:\.(?:isra|constprop|part|llvm|lto_priv|specialized|__uniq|cold)\.\d+|\.cold|\.localalias)+/
  .source;
const SUFFIXES = new RegExp(
  [
    // A demangler puts them in brackets, or in parentheses.
    ` (?:\\[clone \\.[^\\]]*\\]|\\(${CLONE}\\))`,
    `${CLONE}$`,
    // Rust's hash.
    "::h[\\da-f]{16}(?=$| )",
  ].join("|"),
  "g",
);

/** Copies and parts that a compiler made of a function go by its name, and code without a name by its binary's. */
export const stableName = (name: string): string =>
  name.replace(/^\[(.*)\+0x[\da-f]+\]$/, "[$1]").replace(SUFFIXES, "");

type Named = Pick<FunctionName, "name" | "binary">;

/**
 * A binary that only the earlier run has may be one of the later run under another name, as `app-old` or `libz.so.1.2`
 * is. It is paired with the one that has most of its functions. Returns the later names by the earlier ones.
 */
export function renamedBinaries(before: readonly Named[], after: readonly Named[]): Map<string, string> {
  const [old, fresh] = [before, after].map((functions) => {
    const byBinary = new Map<string, Set<string>>();
    for (const { name, binary } of functions)
      byBinary.set(binary, (byBinary.get(binary) ?? new Set<string>()).add(stableName(name)));
    return byBinary;
  });
  const pairs = [...old]
    .filter(([from]) => !fresh.has(from))
    .flatMap(([from, own]) =>
      [...fresh]
        .filter(([to]) => !old.has(to))
        .map(([to, others]) => {
          const shared = [...own].filter((name) => others.has(name)).length;
          return { from, to, share: shared / Math.min(own.size, others.size) };
        }),
    )
    .filter(({ share }) => share >= 0.5)
    .sort((a, b) => b.share - a.share);
  const [renamed, taken] = [new Map<string, string>(), new Set<string>()];
  for (const { from, to } of pairs) {
    if (renamed.has(from) || taken.has(to)) continue;
    renamed.set(from, to);
    taken.add(to);
  }
  return renamed;
}
