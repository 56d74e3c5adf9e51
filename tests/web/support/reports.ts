// Helpers for comparing the count of each function, as the command line reports it, with the expected counts.

import { expect } from "vitest";
import { parseTsv, sightline } from "./cli.ts";

/** Runs `sightline report`, which must succeed, and maps each function to its instructions or samples. */
export function reportedCounts(...args) {
  const { status, stdout, stderr } = sightline(["report", ...args, "--format", "tsv"]);
  expect(status, stderr).toBe(0);
  const counts = new Map();
  for (const row of parseTsv(stdout)) {
    counts.set(row.function, (counts.get(row.function) ?? 0) + Number(row.instructions ?? row.samples));
  }
  return counts;
}

/** Lets a test write the expected Map as an object. */
export const mapOf = (counts) => new Map(Object.entries(counts));
