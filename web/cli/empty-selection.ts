/** Says why the filters have let nothing through. */
import { formatIds, formatTime } from "../base/format.ts";
import { type Selected, selectsAll, type Summary } from "../engine/index.ts";

const MAX_IDS = 12;

function causeOf({ filter }: Selected, { cpus, threads, span }: Summary): string | undefined {
  const lists = [
    ["--cpu", "CPUs", filter.cpus, cpus.map(({ cpu }) => cpu)],
    ["--pid", "processes", filter.pids, threads.map(({ pid }) => pid)],
    ["--tid", "threads", filter.tids, threads.map(({ tid }) => tid)],
  ] as const;
  for (const [option, what, wanted, all] of lists) {
    if (!wanted?.length || wanted.some((id) => all.includes(id))) continue;
    const known = [...new Set(all.filter((id) => id >= 0))];
    const more = known.length > MAX_IDS ? " and others" : "";
    return known.length
      ? `${option} names none of the ${what} that ran: ${formatIds(known.slice(0, MAX_IDS))}${more}.`
      : `The capture does not say on which ${what} it ran.`;
  }
  if (
    span &&
    filter.times?.length &&
    filter.times.every(({ from, until }) => until <= span.from || from >= span.until)
  )
    return `--time lies outside the capture, which runs from ${formatTime(span.from)} to ${formatTime(span.until - 1n)}.`;
  return undefined;
}

/** It takes a pass, so it is for a command that has found nothing to show. */
export async function noteIfEmpty(selected: Selected): Promise<void> {
  const { capture, filter, control } = selected;
  if (selectsAll(filter) && !filter.functions && !filter.binaries?.length) return;
  const selection = await capture.summary(filter, control);
  if (selection.count || selection.speculative) return;
  const cause = causeOf(selected, await capture.summary({ sampled: filter.sampled }, control));
  console.error(
    `sightline: note: Nothing passes the filters. ${cause ?? "Leave one out to see which it is."}`,
  );
}
