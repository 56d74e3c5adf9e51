/** Trace in shapes that are harder on a decoder than the benchmark's. */
import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { loadRun } from "../runs.ts";
import { EtmSession, EXEC_NS } from "./session.ts";
import { loadSlices, type Slice, slicesOf, splitAtReads } from "./slices.ts";
import { encodeStay } from "./stay.ts";
import { instructionsOf } from "./truth.ts";

const FIRST_PID = 6000;
const STAYS_IN_ROUND = 20_000;
const TINY_SLICE_BYTES = 40;

/** `shopd` starts, and then serves its requests without end. */
function* endless(slices: readonly Slice[]): Generator<Slice, never> {
  const [startup, ...rest] = splitAtReads(slices);
  yield* startup;
  for (const requests = rest.slice(0, -1).flat(); ;) yield* requests;
}

const take = (slices: Iterator<Slice>, count: number): Slice[] =>
  upTo(count).map(() => slices.next().value as Slice);

/** Processes take turns on the CPUs, and each stay is an AUX record. */
function writeTurns(
  path: string,
  { cpus, processes, stays, slicesEach }: Record<"cpus" | "processes" | "stays" | "slicesEach", number>,
  slices: readonly Slice[],
): { count: number } {
  const session = new EtmSession({ cpus }, { options: "-a" });
  const runs = upTo(processes).map((n) => (session.start(FIRST_PID + n, "shopd"), endless(slices)));
  let [count, time] = [0, START_NS + EXEC_NS];
  session.file.writeFile(path, {}, (flush) => {
    for (let n = 0; n < stays; n++) {
      const guest = {
        pid: FIRST_PID + (n % processes),
        cpu: n % cpus,
        slices: take(runs[n % processes], slicesEach),
      };
      time = session.stay([guest], time);
      count += instructionsOf(session.stays.splice(0));
      if (n % STAYS_IN_ROUND === 0) flush();
    }
    session.finish();
  });
  return { count };
}

/** As from the context switches of a busy system. */
export function writeTinyRecords(stays: number, path: string): { count: number } {
  return writeTurns(
    path,
    { cpus: 16, processes: 61, stays, slicesEach: 1 },
    slicesOf(loadRun("shopd"), TINY_SLICE_BYTES),
  );
}

export function writeCrowd(processes: number, path: string): { count: number } {
  return writeTurns(path, { cpus: 288, processes, stays: 8 * processes, slicesEach: 4 }, loadSlices("shopd"));
}

/** One AUX record, in one buffer. */
export function writeOneBuffer(megabytes: number, path: string): { count: number } {
  const session = new EtmSession({ cpus: 2 });
  const run = endless(session.start(FIRST_PID, "shopd"));
  const parts: Buffer[] = [];
  let [count, bytes, time] = [0, 0, START_NS + EXEC_NS];
  session.announce({ pid: FIRST_PID, cpu: 1, time });
  while (bytes < megabytes * 2 ** 20) {
    const { stay, trace, end } = encodeStay(
      session.system,
      { pid: FIRST_PID, cpu: 1, slices: take(run, 2000) },
      time,
    );
    parts.push(trace);
    [count, bytes, time] = [count + instructionsOf([stay]), bytes + trace.length, end];
  }
  session.buffer({ pid: FIRST_PID, cpu: 1, time }, Buffer.concat(parts.splice(0)));
  session.finish().writeFile(path);
  return { count };
}
