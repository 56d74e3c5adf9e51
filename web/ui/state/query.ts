import { useSignal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import { estimated, type Report } from "../../analyses/common/columns.ts";
import type { QueryName, QueryOptions, QueryResult } from "../../analyses/index.ts";
import { callEngine } from "../service/client.ts";
import { capture, completeWholeResult, hasCapability, isSummarizing } from "./capture.ts";
import { retryCount, runJob, stopJob } from "./jobs.ts";
import { filter, sampledEvent, view } from "./view.ts";

/** The last answer to each query, so that coming back to a tab decodes nothing. */
const remembered = new Map<QueryName, { inputs: unknown[]; result: unknown }>();

/** Runs a query on the selection. `onResult` is not called if it fails, is stopped, or another of its name begins. */
export function runQuery<Name extends QueryName>(
  name: Name,
  options: QueryOptions<Name>,
  onResult: (result: QueryResult<Name>) => void,
  onAbandon?: () => void,
): Promise<void> {
  return runJob(name, "Analysing", async ({ isCurrent, onProgress, onAbandoned: ifAbandoned }) => {
    if (onAbandon) ifAbandoned(onAbandon);
    const result = await callEngine((engine) =>
      engine.query(name, { ...filter.peek(), sampled: sampledEvent.peek() }, options, onProgress),
    );
    if (isCurrent()) onResult(result as QueryResult<Name>);
  });
}

/** Runs a query on the selection, and again when that changes. The old answer stays only while the new one is worked out. */
export function useQuery<Name extends QueryName>(
  name: Name,
  options: QueryOptions<Name>,
  isWanted = true,
): QueryResult<Name> | undefined {
  const [pass, within, key] = [completeWholeResult.value, filter.value, JSON.stringify(options)];
  const inputs = [pass, within, key];
  const last = remembered.get(name);
  const known = last?.inputs.every((input, n) => input === inputs[n])
    ? (last.result as QueryResult<Name>)
    : undefined;
  const shown = useSignal(known);
  useEffect(() => {
    if (known) shown.value = known;
    if (known || !pass || !isWanted) return undefined;
    const show = (result: QueryResult<Name>): void => {
      remembered.set(name, { inputs, result });
      shown.value = result;
    };
    void runQuery(name, options, show, () => (shown.value = undefined));
    return () => stopJob(name);
  }, [name, isWanted, retryCount.value, ...inputs]);
  return known ?? (pass || isSummarizing.value ? shown.value : undefined);
}

/** The sampling interval if counts are shown as estimated operations, else 1. */
export function countScale(): number {
  return (view.value.estimate && hasCapability("latency") && capture.value?.interval) || 1;
}

export function useEstimatedCounts<Row>(report: Report<Row>): Report<Row> {
  const scale = countScale();
  return useMemo(() => (scale === 1 ? report : estimated(report, scale)), [report, scale]);
}
