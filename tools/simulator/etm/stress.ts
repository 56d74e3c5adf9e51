// Writes simulated CoreSight captures that are harder on a decoder than the benchmark's: very many tiny AUX
// records, very many processes, or one huge buffer. All of them play the recorded run of the server `shopd`,
// which is cut into chunks of trace. Each writer returns the number of instructions traced.

import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { loadRun } from "../runs.ts";
import { EtmSession, EXEC_NS } from "./session.ts";
import { type Chunk, loadChunks, encodeChunks, splitServerRun } from "./chunks.ts";
import { encodeThreadSlice } from "./thread-slice.ts";
import { totalInstructions } from "./truth.ts";

const FIRST_PID = 6000;
const TURNS_PER_FLUSH = 20_000;
const TINY_CHUNK_BYTES = 40;

interface Schedule {
  cpus: number;
  processes: number;
  /** The number of times that some process gets a CPU. Each turn becomes one AUX record. */
  turns: number;
  chunksPerTurn: number;
}

/** Yields the server's start, and then its requests without end. */
function* serveForever(run: readonly Chunk[]): Generator<Chunk, never> {
  const { startup, requests } = splitServerRun(run);
  const allRequests = requests.flat();
  yield* startup;
  for (;;) yield* allRequests;
}

const take = (source: Iterator<Chunk, never>, count: number): Chunk[] =>
  upTo(count).map(() => source.next().value);

/** Writes a capture in which the processes take turns on the CPUs. */
function writeRoundRobin(path: string, schedule: Schedule, run: readonly Chunk[]): { count: number } {
  const { cpus, processes, turns, chunksPerTurn } = schedule;
  const session = new EtmSession({ cpus }, { options: "-a" });
  const servers = upTo(processes).map((n) => ({ pid: FIRST_PID + n, work: serveForever(run) }));
  for (const { pid } of servers) session.start(pid, "shopd");

  let count = 0;
  let time = START_NS + EXEC_NS;
  session.file.writeFile(path, {}, (flush) => {
    for (let turn = 0; turn < turns; turn++) {
      const { pid, work } = servers[turn % processes];
      time = session.runThreads([{ pid, cpu: turn % cpus, chunks: take(work, chunksPerTurn) }], time);
      // Taking the thread slices out of the session keeps its memory bounded.
      count += totalInstructions(session.threadSlices.splice(0));
      if (turn % TURNS_PER_FLUSH === 0) flush();
    }
    session.finish();
  });
  return { count };
}

/** Writes AUX records of a few dozen bytes each, as the context switches of a busy system cause. */
export function writeTinyRecords(records: number, path: string): { count: number } {
  const schedule = { cpus: 16, processes: 61, turns: records, chunksPerTurn: 1 };
  return writeRoundRobin(path, schedule, encodeChunks(loadRun("shopd"), TINY_CHUNK_BYTES));
}

/** Writes the trace of many short-lived processes on 288 CPUs. */
export function writeManyProcesses(processes: number, path: string): { count: number } {
  const schedule = { cpus: 288, processes, turns: 8 * processes, chunksPerTurn: 4 };
  return writeRoundRobin(path, schedule, loadChunks("shopd"));
}

/** Writes at least `megabytes` MiB of trace as a single AUX record. */
export function writeOneBuffer(megabytes: number, path: string): { count: number } {
  const session = new EtmSession({ cpus: 2 });
  const thread = { pid: FIRST_PID, cpu: 1 };
  const work = serveForever(session.start(thread.pid, "shopd"));
  const parts: Buffer[] = [];
  let count = 0;
  let traceBytes = 0;
  let time = START_NS + EXEC_NS;
  session.announceCpu({ ...thread, time });
  while (traceBytes < megabytes * 2 ** 20) {
    const encoded = encodeThreadSlice(session.system, { ...thread, chunks: take(work, 2000) }, time);
    parts.push(encoded.trace);
    count += totalInstructions([encoded.threadSlice]);
    traceBytes += encoded.trace.length;
    time = encoded.end;
  }
  // Emptying `parts` lets them be freed while the file is written.
  session.buffer({ ...thread, time }, Buffer.concat(parts.splice(0)));
  session.finish().writeFile(path);
  return { count };
}
