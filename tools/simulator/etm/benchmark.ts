// Writes a simulated CoreSight capture of any size, for measuring the speed of decoding. Four copies of the
// example server `shopd` move among four CPUs each, and serve the recorded requests over and over.

import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { EtmSession, EXEC_NS } from "./session.ts";
import { loadChunks, splitServerRun } from "./chunks.ts";
import { totalInstructions } from "./truth.ts";

const FIRST_PID = 6000;
const SERVER_COUNT = 4;
const CPUS_PER_SERVER = 4;

/**
 * Writes at least `megabytes` MiB of trace. `framed` selects ETMv4 in formatter frames instead of raw ETE.
 */
export function writeEtmBenchmark(
  megabytes: number,
  path: string,
  { framed = false } = {},
): { instructions: number } {
  const hardware = framed ? ({ tracer: "etm4", cpusPerSink: CPUS_PER_SERVER } as const) : {};
  const session = new EtmSession({ cpus: SERVER_COUNT * CPUS_PER_SERVER, ...hardware });
  const { startup, requests } = splitServerRun(loadChunks("shopd"));
  const servers = upTo(SERVER_COUNT).map((index) => ({
    index,
    pid: FIRST_PID + index,
    // The servers' turns differ in length, so that they do not stay in step.
    requestsPerTurn: 200 + 7 * index,
    readyAt: START_NS + EXEC_NS,
    turnsTaken: 0,
  }));
  for (const { pid } of servers) session.start(pid, "shopd");

  let instructions = 0;
  session.file.writeFile(path, {}, (flush) => {
    while (session.traceBytes < megabytes * 2 ** 20) {
      const server = servers.reduce((earliest, other) =>
        other.readyAt < earliest.readyAt ? other : earliest,
      );
      const { index, pid, requestsPerTurn, turnsTaken } = server;
      const firstRequest = turnsTaken * requestsPerTurn;
      const served = upTo(requestsPerTurn).flatMap((n) => requests[(firstRequest + n) % requests.length]);
      const chunks = turnsTaken === 0 ? [...startup, ...served] : served;
      const cpu = index * CPUS_PER_SERVER + (turnsTaken % CPUS_PER_SERVER);
      server.readyAt = session.runThreads([{ pid, cpu, chunks }], server.readyAt);
      server.turnsTaken++;
      // Taking the thread slices out of the session keeps its memory bounded.
      instructions += totalInstructions(session.threadSlices.splice(0));
      if (index === 0) flush();
    }
    session.finish();
  });
  return { instructions };
}
