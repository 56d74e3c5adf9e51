// Fetches the rows of the Samples tab. The sorted list can be very long, so it stays in the engine, the Web
// Worker that analyses the capture. The table gets it a page of rows at a time as the user scrolls.

import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Sample } from "../../../analyses/samples/query.ts";
import type { SampleOrder } from "../../../analyses/samples/sample-list.ts";
import type { Filter } from "../../../engine/index.ts";
import { callEngine } from "../../service/client.ts";
import { isSummarizing, completeWholeResult } from "../../state/capture.ts";
import { retryCount, runJob, stopJob } from "../../state/jobs.ts";
import { reportError } from "../../state/notices.ts";

export interface PagedSamples {
  /** The number of samples that pass the filter. */
  selected: number;
  /** The number of rows in the list, which can be fewer. */
  length: number;
  /** A row is undefined until it has been fetched. The component is drawn again when it arrives. */
  rowsAt: (first: number, count: number) => (Sample | undefined)[];
}

const PAGE_ROWS = 256;
const MAX_CACHED_PAGES = 64;

function fetchPage(page: number): Promise<Sample[]> {
  return callEngine((engine) => engine.sampleRows(page * PAGE_ROWS, PAGE_ROWS));
}

/**
 * Returns undefined until there is a list. A new `filter` or `order` object makes the list again, so the
 * caller must pass the same objects while they mean the same.
 */
export function useSamples(filter: Filter, order: SampleOrder | undefined): PagedSamples | undefined {
  const list = useSignal<PagedSamples>();
  // This is undefined until the whole capture has been decoded.
  const decoded = completeWholeResult.value;

  useEffect(() => {
    if (!decoded) return undefined;
    let isWanted = true;
    const pages = new Map<number, Sample[]>();

    function requestPage(page: number): void {
      if (pages.size >= MAX_CACHED_PAGES) pages.clear();
      // An empty array stands in until the rows arrive, and keeps the page from being requested twice.
      pages.set(page, []);
      fetchPage(page).then((rows) => {
        pages.set(page, rows);
        // A new object makes the signal draw the table again.
        if (isWanted && list.value) list.value = { ...list.value };
      }, reportError);
    }

    function rowAt(index: number): Sample | undefined {
      const page = Math.floor(index / PAGE_ROWS);
      if (isWanted && !pages.has(page)) requestPage(page);
      return pages.get(page)?.[index % PAGE_ROWS];
    }

    const rowsAt: PagedSamples["rowsAt"] = (first, length) =>
      Array.from({ length }, (_, n) => rowAt(first + n));

    void runJob("samples", "Listing samples", async ({ isCurrent, onProgress, onAbandoned }) => {
      onAbandoned(() => {
        list.value = undefined;
      });
      const counts = await callEngine((engine) => engine.listSamples(filter, order, onProgress));
      pages.set(0, await fetchPage(0));
      if (isWanted && isCurrent()) list.value = { ...counts, rowsAt };
    });
    return () => {
      isWanted = false;
      stopJob("samples");
    };
  }, [filter, order, decoded, list, retryCount.value]);

  // While the capture is being decoded again, the old list stays on screen.
  return decoded || isSummarizing.value ? list.value : undefined;
}
