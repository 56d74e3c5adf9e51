// Finds the functions that a user means by a name, and suggests similar names when there is none.

import { InputError } from "../../base/input-error.ts";
import type { FunctionRow } from "../summary/summary.ts";

const MAX_SUGGESTIONS = 5;

/** The Levenshtein distance: how many characters must be inserted, deleted or replaced to make `b` of `a`. */
function editDistance(a: string, b: string): number {
  let previousRow = Array.from({ length: b.length + 1 }, (_, n) => n);
  for (let i = 0; i < a.length; i++) {
    const row = [i + 1];
    for (let j = 0; j < b.length; j++) {
      row.push(Math.min(row[j] + 1, previousRow[j + 1] + 1, previousRow[j] + Number(a[i] !== b[j])));
    }
    previousRow = row;
  }
  return previousRow[b.length];
}

/** A name that contains `wanted` is nearer than any misspelling, and the shortest such name is nearest. */
function distanceBetween(wanted: string, name: string): number {
  // This is below 1, the least edit distance of a misspelling, and grows with the length of the name.
  if (name.includes(wanted)) return 1 - 1 / name.length;
  if (Math.abs(name.length - wanted.length) > wanted.length) return Infinity;
  return editDistance(wanted, name);
}

function nearestNames(wanted: string, names: string[]): string[] {
  const lowerCase = wanted.toLowerCase();
  // A suggestion may differ in a third of the characters, or in two of them if that is more.
  const maxDistance = Math.max(2, lowerCase.length / 3);
  return names
    .map((name) => ({ name, distance: distanceBetween(lowerCase, name.toLowerCase()) }))
    .filter(({ distance }) => distance <= maxDistance)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, MAX_SUGGESTIONS)
    .map(({ name }) => name);
}

/**
 * Returns the IDs of the functions with this name, which for C++ can lack its parameters. If there is no such
 * function, it throws an InputError that suggests similar names.
 */
export function functionsNamed(wanted: string, functions: readonly FunctionRow[]): number[] {
  const exact = functions.filter(({ name }) => name === wanted);
  const found = exact.length > 0 ? exact : functions.filter(({ name }) => name.startsWith(`${wanted}(`));
  if (found.length > 0) return found.map(({ id }) => id);

  const nearest = nearestNames(wanted, [...new Set(functions.map(({ name }) => name))]);
  throw new InputError(
    `No function named ${wanted} ran in this capture.`,
    nearest.length > 0
      ? `The nearest names are: ${nearest.join(", ")}.`
      : "Check the name against the report by function, and that its binary was found.",
  );
}
