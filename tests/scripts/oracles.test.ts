// Checks that the slow tests cannot start without a perf that decodes CoreSight trace. A shell script stands
// for perf.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { ensurePerf } from "../../scripts/setup/oracles.js";
import { temporaryFolder } from "./temporary-folder.ts";

afterEach(() => vi.unstubAllEnvs());

function usePerfThatPrints(buildOptions) {
  const perf = join(temporaryFolder(), "perf");
  writeFileSync(perf, `#!/bin/sh\necho '${buildOptions}'\n`, { mode: 0o755 });
  vi.stubEnv("SIGHTLINE_PERF", perf);
  return perf;
}

test("a perf that is built with OpenCSD is accepted", () => {
  const perf = usePerfThatPrints("libopencsd: [ on  ]  # HAVE_CSTRACE_SUPPORT");
  expect(ensurePerf()).toBe(perf);
});

test("a perf that is built without OpenCSD is refused", () => {
  usePerfThatPrints("libopencsd: [ OFF ]  # HAVE_CSTRACE_SUPPORT");
  expect(ensurePerf).toThrow("is not a perf that is built with OpenCSD");
});
