import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { EtmSession, EXEC_NS } from "./session.ts";
import { loadSlices, splitAtReads } from "./slices.ts";
import { instructionsOf } from "./truth.ts";

const PROCESSES = 4;
const CPUS_EACH = 4;

/**
 * Writes at least `megabytes` MiB of trace: four servers on four CPUs each, which get the recorded requests
 * over and over. `framed` is ETMv4 in formatter frames instead of raw ETE.
 */
export function writeEtmBenchmark(
  megabytes: number,
  path: string,
  { framed = false } = {},
): { instructions: number } {
  const sinks = framed ? ({ tracer: "etm4", cpusPerSink: CPUS_EACH } as const) : {};
  const session = new EtmSession({ cpus: PROCESSES * CPUS_EACH, ...sinks });
  // Every request begins and ends in the same `read`, on the same stack, so any can follow any other.
  const [startup, ...rest] = splitAtReads(loadSlices("shopd"));
  const requests = rest.slice(0, -1);
  const servers = upTo(PROCESSES).map((n) => ({
    pid: 6000 + n,
    time: START_NS + EXEC_NS,
    stays: 0,
    served: 0,
  }));
  for (const { pid } of servers) session.start(pid, "shopd");

  let instructions = 0;
  session.file.writeFile(path, {}, (flush) => {
    while (session.traceBytes < megabytes * 2 ** 20) {
      const server = servers.reduce((first, other) => (other.time < first.time ? other : first));
      const n = servers.indexOf(server);
      const served = upTo(200 + 7 * n).flatMap(() => requests[server.served++ % requests.length]);
      const slices = server.stays ? served : [...startup, ...served];
      const cpu = n * CPUS_EACH + (server.stays++ % CPUS_EACH);
      server.time = session.stay([{ pid: server.pid, cpu, slices }], server.time);
      instructions += instructionsOf(session.stays.splice(0));
      if (n === 0) flush();
    }
    session.finish();
  });
  return { instructions };
}
