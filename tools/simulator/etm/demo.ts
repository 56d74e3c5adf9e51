import { type EtmCapture, etmCapture } from "../capture.ts";
import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { Random } from "../random.ts";
import type { TracedProgram } from "../runs.ts";
import { EtmSession, EXEC_NS } from "./session.ts";
import { type Slice, splitAtReads } from "./slices.ts";

export const DEMO_SERVER_PID = 2417;
export const DEMO_LOGGER_PID = 2466;

const CPUS = 4;
const MIGRATION_CHANCE = 0.2;

interface Process {
  pid: number;
  cpu: number;
  readyAt: number;
  /** What it has yet to do: one item for each input that it reads. */
  work: Slice[][];
  /** The most inputs that it finds waiting, and the longest that it then sleeps. */
  maxBurst: number;
  maxSleepNs: number;
}

/** The regression of the later run: the slow request comes so many more times. */
const MORE_SLOW_REQUESTS = 4;

function repeatSlowest(work: Slice[][]): void {
  const instructionsIn = (slices: Slice[]) => slices.reduce((sum, slice) => sum + slice.instructions, 0);
  const [slowest] = work.toSorted((a, b) => instructionsIn(b) - instructionsIn(a));
  for (const n of upTo(MORE_SLOW_REQUESTS)) work.splice(60 * (n + 1), 0, slowest);
}

/** A server and a log compressor that sleep between inputs, and often wake on another CPU. */
export function buildEtmDemo({ isRerun = false } = {}): EtmCapture {
  const session = new EtmSession({ cpus: CPUS }, { options: "-a", buildIdInMmap: true });
  const random = new Random(7);
  const start = (pid: number, name: TracedProgram, time: number, cpu: number) => ({
    pid,
    cpu,
    readyAt: time + EXEC_NS,
    work: splitAtReads(session.start(pid, name, time, cpu)),
  });
  const processes: Process[] = [
    { ...start(DEMO_SERVER_PID, "shopd", START_NS, 0), maxBurst: 8, maxSleepNs: 14_000 },
    { ...start(DEMO_LOGGER_PID, "logpack", START_NS + 250_000, 3), maxBurst: 3, maxSleepNs: 260_000 },
  ];
  if (isRerun) repeatSlowest(processes[0].work);
  const freeAt = upTo(CPUS).map(() => 0);

  while (processes.length) {
    const [process] = processes.sort((a, b) => a.readyAt - b.readyAt);
    const idle = upTo(CPUS).filter((cpu) => freeAt[cpu] <= process.readyAt);
    if (!idle.includes(process.cpu) || random.chance(MIGRATION_CHANCE)) process.cpu = random.pick(idle);
    const { pid, cpu } = process;
    const slices = process.work.splice(0, random.between(1, process.maxBurst + 1)).flat();
    freeAt[cpu] = session.stay([{ pid, cpu, slices }], process.readyAt);
    process.readyAt = freeAt[cpu] + random.between(0, process.maxSleepNs);
    if (process.work.length) continue;
    session.file.exit({ pid, cpu, time: freeAt[cpu] });
    processes.shift();
  }
  return etmCapture(session);
}
