import { InputError } from "../../base/input-error.ts";
import type { FunctionRow } from "../summary/summary.ts";

const SUGGESTIONS = 5;

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, n) => n);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++)
      next.push(Math.min(next[j] + 1, row[j + 1] + 1, row[j] + Number(a[i] !== b[j])));
    row = next;
  }
  return row[b.length];
}

function nearestNames(wanted: string, names: string[]): string[] {
  const needle = wanted.toLowerCase();
  const distanceTo = (name: string): number => {
    if (name.includes(needle)) return 1 - 1 / name.length;
    return Math.abs(name.length - needle.length) > needle.length ? Infinity : editDistance(needle, name);
  };
  return names
    .map((name) => ({ name, distance: distanceTo(name.toLowerCase()) }))
    .filter(({ distance }) => distance <= Math.max(2, needle.length / 3))
    .sort((a, b) => a.distance - b.distance)
    .slice(0, SUGGESTIONS)
    .map(({ name }) => name);
}

/** The IDs of the functions that ran and have this name. A C++ name can leave its parameters out. */
export function functionsNamed(wanted: string, functions: readonly FunctionRow[]): number[] {
  const exact = functions.filter(({ name }) => name === wanted);
  const found = exact.length ? exact : functions.filter(({ name }) => name.startsWith(`${wanted}(`));
  if (found.length) return found.map(({ id }) => id);
  const nearest = nearestNames(wanted, [...new Set(functions.map(({ name }) => name))]);
  throw new InputError(
    `No function named ${wanted} ran in this capture.`,
    nearest.length
      ? `The nearest names are: ${nearest.join(", ")}.`
      : "Check the name against the report by function, and that its binary was found.",
  );
}
