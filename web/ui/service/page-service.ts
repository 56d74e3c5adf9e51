/** Adds exports and a second capture to the engine that the page calls. */
import type { Comparison } from "../../analyses/compare/change.ts";
import { type CompareOptions, compareRuns } from "../../analyses/compare/compare.ts";
import { passOf } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import type { Capture, CaptureInfo, Filter, Selected } from "../../engine/index.ts";
import { exportTo } from "../../export/export.ts";
import type { ExportOptions } from "../../export/exporter.ts";
import type { ExportFormat } from "../../export/formats.ts";
import type { FileRef } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import { type ProgramFileSet, type OnProgress, searchPathOf } from "./capture-service.ts";
import { SharingService, toBlob } from "./sharing-service.ts";

/** A selection of the open capture, or of the other one. */
export interface CaptureSelection {
  filter: Filter;
  isOther?: boolean;
}

export interface ComparisonResult extends Comparison {
  /** Of the other capture, which has no Health tab. */
  warnings: Finding[];
}

/** An address is another instruction in another build, so a filter by address cannot apply to both. */
function requireSameCode([first, second]: (Selected | undefined)[]): void {
  if (!first?.filter.code?.length || !second) return;
  const { binaries } = first.filter;
  const builds = new Set(second.capture.recording.images.map(({ buildId }) => buildId));
  const rebuilt = [...first.capture.health().binaries.values()].find(
    ({ name, buildId }) => buildId && !builds.has(buildId) && (!binaries?.length || binaries.includes(name)),
  );
  if (!rebuilt) return;
  throw new InputError(
    `The filter by instruction address cannot apply to both captures, because they have different builds of ${rebuilt.name}.`,
    "Remove it, or filter by function.",
  );
}

export class PageService extends SharingService {
  #other?: Capture;

  /** It also looks among the open capture's binaries, after its own. */
  async openOther(
    file: FileRef,
    binaries: ProgramFileSet[],
    notes: Finding[],
    onProgress: OnProgress,
  ): Promise<CaptureInfo> {
    const control = this.begin("other", onProgress);
    const open = this.capture();
    const { capture } = await this.openKnown(file, { ...control, notes });
    try {
      await capture.programFiles.addBinaries(await open.programFiles.listBinaries());
      for (const each of binaries) await capture.programFiles.addBinaries(searchPathOf(each));
      control.signal?.throwIfAborted();
      if (open !== this.capture()) throw new DOMException("another capture has been opened", "AbortError");
    } catch (error) {
      capture.close();
      throw error;
    }
    this.closeOther();
    this.#other = capture;
    return capture.info;
  }

  closeOther(): void {
    this.#other?.close();
    this.#other = undefined;
  }

  override close(): void {
    this.closeOther();
    super.close();
  }

  override async addBinaries(binaries: ProgramFileSet): Promise<void> {
    await super.addBinaries(binaries);
    await this.#other?.programFiles.addBinaries(searchPathOf(binaries));
  }

  async compare(
    sides: [CaptureSelection, CaptureSelection],
    options: CompareOptions,
    onProgress: OnProgress,
  ): Promise<ComparisonResult> {
    const [before, after] = this.#select(sides, "compare", onProgress);
    requireSameCode([before, after]);
    const comparison = await compareRuns(before, after, options);
    const findings = sides.some(({ isOther }) => isOther) ? (this.#other?.health().findings ?? []) : [];
    return { ...comparison, warnings: findings.filter(({ severity }) => severity === "warning") };
  }

  /** A Blob, and not a file that the user picks, because a browser empties that before the first byte is there. */
  async export(
    format: ExportFormat,
    sides: CaptureSelection[],
    options: ExportOptions,
    onProgress: OnProgress,
  ): Promise<{ blob: Blob; notes: string[] }> {
    const captures = this.#select(sides, "share", onProgress);
    requireSameCode(captures);
    for (const { capture, filter, control } of captures.slice(1)) {
      if ((await capture.summary(filter, { signal: control.signal })).count) continue;
      throw new InputError(
        `Nothing in ${capture.info.name} passes the filters, so it cannot be added.`,
        "Times, threads and addresses differ from run to run. Remove those filters, or export one capture.",
      );
    }
    const { blob, result } = await toBlob((write) => exportTo(write, format, captures, options));
    return { blob, notes: result };
  }

  #select(sides: CaptureSelection[], channel: "compare" | "share", onProgress: OnProgress): Selected[] {
    const control = this.begin(channel, onProgress);
    return sides.map(({ filter, isOther }, n) => {
      const capture = isOther ? this.#other : this.capture();
      if (!capture) throw new DOMException("the other capture has been closed", "AbortError");
      return { capture, filter, control: passOf(control, n, sides.length) };
    });
  }
}
