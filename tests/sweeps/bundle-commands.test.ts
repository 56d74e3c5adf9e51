// Checks that commands print the same for a bundle (one file with a capture, its binaries and sources) as for
// the files that it was made from.

import { join } from "node:path";
import { expect, test } from "vitest";
import { buildEtmCase, buildSpeCase, PROGRAMS, SYMFS } from "../../tools/simulator/cases.ts";
import { sightline } from "../web/support/cli.ts";
import { save, scratch } from "../web/support/files.ts";

test.each([
  [
    "ete-percpu",
    [
      ["report", "--inclusive"],
      ["report", "--by", "coverage"],
      ["why"],
      ["annotate", "--function", "handle_request"],
    ],
  ],
  [
    "spe-sharing",
    [
      ["report", "--by", "cacheline"],
      ["report", "--by", "data"],
      ["report", "--by", "source"],
    ],
  ],
])("a bundle of %s gives the same results with no other file", (name, commands) => {
  const { bytes } = (name.startsWith("spe") ? buildSpeCase : buildEtmCase)(name);
  const original = [save(bytes), "--symbols", SYMFS, "--sources", PROGRAMS];
  const bundle = join(scratch(), "a.sightline");
  expect(sightline(["bundle", ...original, "-o", bundle]).status).toBe(0);
  for (const [command, ...options] of commands) {
    const expected = sightline([command, ...original, ...options, "--format", "tsv"]).stdout;
    expect(expected.split("\n").length).toBeGreaterThan(3);
    expect(sightline([command, bundle, ...options, "--format", "tsv"]).stdout).toBe(expected);
  }
});
