/** Trace Event JSON. A call is a B and an E event: readers add a duration in floating point, which breaks nesting. */
import type { CallSlices } from "../analyses/calls/call-slices.ts";
import type { Thread } from "../analyses/calls/thread-index.ts";
import { QUERIES } from "../analyses/index.ts";
import { getOrAdd } from "../base/collections.ts";
import { formatBytes, plural } from "../base/format.ts";
import { InputError } from "../base/input-error.ts";
import { type Exporter, NOTHING_RAN, type Target } from "./exporter.ts";
import { type Mark, marksOf } from "./nesting.ts";

/** Viewers run out of memory at about this size. */
const LARGE_BYTES = 500e6;

/** Viewers need IDs. */
const idsOf = ({ pid, tid }: Thread): Record<"pid" | "tid", number> => ({
  pid: Math.max(0, pid < 0 ? tid : pid),
  tid: Math.max(0, tid),
});

function names(threads: readonly Thread[]): object[] {
  const processes = new Map<number, string>();
  for (const thread of threads) {
    const { pid, tid } = idsOf(thread);
    if (thread.name && (pid === tid || !processes.has(pid))) processes.set(pid, thread.name);
  }
  return [
    ...Array.from(processes, ([pid, name]) => ({ ph: "M", name: "process_name", pid, args: { name } })),
    ...threads
      .filter(({ name }) => name)
      .map((thread) => ({ ph: "M", name: "thread_name", ...idsOf(thread), args: { name: thread.name } })),
  ];
}

function eventWriter({ axis, origin, threads }: CallSlices): (mark: Mark) => string {
  const start = axis === "time" ? origin : 0n;
  const [startMicros, startNanos] = [Number(start / 1000n), Number(start % 1000n)];
  const members = (value: object): string => JSON.stringify(value).slice(1, -1);
  const ids = new Map(threads.map((thread) => [thread.tid, members(idsOf(thread))]));
  const labels = new Map<number, string>();
  return ({ call, isEnd, at }) => {
    const nanos = startNanos + Math.round(at);
    const micros = Math.floor(nanos / 1000);
    const time = `${startMicros + micros}.${String(nanos - 1000 * micros).padStart(3, "0")}`;
    // speedscope pairs events by their names, so an end has one too.
    const label = getOrAdd(labels, call.id, () =>
      members({ name: call.function, cat: call.binary || "pause" }),
    );
    return `{"ph":"${isEnd ? "E" : "B"}",${ids.get(call.tid)},"ts":${time},${label}}`;
  };
}

export function perfetto(target: Target): Exporter {
  let size = 0;
  const write = (text: string): Promise<void> => ((size += text.length), target.write(text));
  let isUsed = false;
  return {
    async add({ capture, filter, control }) {
      if (isUsed)
        throw new InputError(
          "A Perfetto trace has the clock of one capture.",
          "Export each capture by itself.",
        );
      isUsed = true;
      const slices = await capture.query(QUERIES.callSlices, filter, target.options, control);
      const { axis, threads, undated } = slices;
      const eventOf = eventWriter(slices);
      const seen = new Set<number>();
      for await (const marks of marksOf(slices)) {
        if (!marks.length) continue;
        for (const { call } of marks) seen.add(call.tid);
        await write(
          `${size ? "," : '{"displayTimeUnit":"ns","traceEvents":['}\n${marks.map(eventOf).join(",\n")}`,
        );
      }
      if (!size) throw NOTHING_RAN;
      const metadata = names(threads.filter(({ tid }) => seen.has(tid)));
      await write(`${metadata.map((event) => `,\n${JSON.stringify(event)}`).join("")}\n]}\n`);
      if (axis !== "time")
        target.note(`The calls are measured in ${axis}, and a viewer shows each of those as a nanosecond.`);
      if (undated.length)
        target.note(
          `Left out ${plural(undated.length, "thread")} without any ${axis === "time" ? "timestamp" : "cycle count"}.`,
        );
      if (size > LARGE_BYTES)
        target.note(
          `${formatBytes(size)} may be too much for a viewer. Select less time, or leave out the shortest calls.`,
        );
    },
    finish: () => Promise.resolve(),
  };
}
