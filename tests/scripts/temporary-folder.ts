// Gives a test of the build scripts a folder to work in.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** The folder is removed when the test ends. */
export function temporaryFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "sightline-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}
