import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Sample } from "../../../analyses/samples/query.ts";
import type { SampleOrder } from "../../../analyses/samples/sample-list.ts";
import type { Filter } from "../../../engine/index.ts";
import { callEngine } from "../../service/client.ts";
import { isSummarizing, completeWholeResult } from "../../state/capture.ts";
import { retryCount, runJob, stopJob } from "../../state/jobs.ts";
import { reportError } from "../../state/notices.ts";

export interface SampleWindow {
  selected: number;
  length: number;
  /** Fetches the rows that it lacks, and draws again when they are there. */
  rowsAt: (first: number, count: number) => (Sample | undefined)[];
}

const PAGE_ROWS = 256;
const KEPT_PAGES = 64;

/** The arguments must keep their identity for as long as they mean the same. */
export function useSamples(filter: Filter, order: SampleOrder | undefined): SampleWindow | undefined {
  const list = useSignal<SampleWindow>();
  const pass = completeWholeResult.value;
  useEffect(() => {
    if (!pass) return undefined;
    let isWanted = true;
    const pages = new Map<number, Sample[]>();
    function pageAt(page: number): Sample[] | undefined {
      if (pages.has(page) || !isWanted) return pages.get(page);
      if (pages.size >= KEPT_PAGES) pages.clear();
      pages.set(page, []);
      callEngine((engine) => engine.sampleRows(page * PAGE_ROWS, PAGE_ROWS)).then((rows) => {
        pages.set(page, rows);
        if (isWanted && list.value) list.value = { ...list.value };
      }, reportError);
      return undefined;
    }
    const rowsAt: SampleWindow["rowsAt"] = (first, length) =>
      Array.from(
        { length },
        (_, n) => pageAt(Math.floor((first + n) / PAGE_ROWS))?.[(first + n) % PAGE_ROWS],
      );

    void runJob("samples", "Listing samples", async ({ isCurrent, onProgress, onAbandoned: ifAbandoned }) => {
      ifAbandoned(() => (list.value = undefined));
      const counts = await callEngine((engine) => engine.listSamples(filter, order, onProgress));
      pages.set(0, await callEngine((engine) => engine.sampleRows(0, PAGE_ROWS)));
      if (isWanted && isCurrent()) list.value = { ...counts, rowsAt };
    });
    return () => {
      isWanted = false;
      stopJob("samples");
    };
  }, [filter, order, pass, list, retryCount.value]);
  return pass || isSummarizing.value ? list.value : undefined;
}
