// Two simulated captures of ordinary samples, whose counts the tests know: one as `perf record -g` writes it,
// and one as `perf mem record` does on x86.

import { loadProgram } from "../../../tools/simulator/cases.ts";
import { Events, PID, SampleFile } from "./sample-file.ts";
import { repeated } from "./spe-samples.ts";

const shopd = loadProgram("shopd");
export const at = (name) => shopd.symbol(name).start + 4;
export const WORKER = PID + 1;
export const OTHER_PID = PID + 50;
const LIBRARY = { path: "/usr/lib/libstart.so", start: 0x7000_0000, length: 0x1000 };

/**
 * The thread `job` has 30 samples of `hashPeriod` cycles in hash_round, under a recursive handle_request. The
 * thread `worker` has 20 samples of 10 in handle_request, and the process `other` 5 of 10 in hash_round.
 * Every stack begins in a library that has no samples of its own. The second event has 7 samples of 3 in
 * hash_round.
 */
export function jobWithStacks({ hashPeriod = 100 } = {}) {
  const event = { frequency: 4000, fields: ["chain"] };
  const file = new SampleFile([
    { ...Events.cycles, ...event },
    { ...Events.cacheMisses, ...event },
  ]);
  file.exec({ pid: OTHER_PID }, "other").thread(WORKER, "worker");
  for (const pid of [PID, OTHER_PID]) file.mapBinary(shopd.path, { pid }).mmap(LIBRARY, { pid });
  const stack = (leaf, ...callers) => ({
    ip: at(leaf),
    callers: [...callers.map(at), at("main"), LIBRARY.start + 8],
  });
  const samples = [
    ...repeated(30, { ...stack("hash_round", ...repeated(3, "handle_request")), period: hashPeriod }),
    ...repeated(20, { ...stack("handle_request"), tid: WORKER, period: 10 }),
    ...repeated(5, { ...stack("hash_round"), pid: OTHER_PID, period: 10 }),
    ...repeated(7, { ...stack("hash_round"), event: 1, period: 3 }),
  ];
  for (const sample of samples) file.sample(sample);
  return file;
}

export const HEAP = 0x5000_0000;
export const SHARED_LINE = HEAP + 0x2000;

/** These are values of `union perf_mem_data_src`: the operation, then a hit at a level, then the snoop. */
const hitAt = (levelBit) => (0b10 | levelBit) << 5;
const [LOAD, STORE, SNOOP_HITM] = [0b10, 0b100, 0x10 << 19];
const [L1, L3, RAM] = [0x08, 0x40, 0x80].map(hitAt);

/**
 * On the first page of the heap, L1 serves 60 loads in 5 cycles, and on the second, DRAM serves 10 in 200. On
 * the third, `job` has 20 loads of 50 cycles from the cache of `worker`, which has 20 stores to other bytes
 * of that line. A load from DRAM stands for `dramPeriod` loads, and each other sample for 100.
 */
export function jobWithAccesses({ dramPeriod = 100 } = {}) {
  const event = { type: 4, frequency: 4000, fields: ["addr", "chain", "weight", "dataSource"] };
  const events = [
    { ...event, name: "cpu/mem-loads,ldlat=30/P", config: 0x1cd },
    { ...event, name: "cpu/mem-stores/P", config: 0x82d0 },
  ];
  const file = new SampleFile(events).thread(WORKER, "worker").mapBinary(shopd.path);
  file.mmap({ path: "[heap]", start: HEAP, length: 0x10000, isData: true });
  const samples = [
    ...repeated(60, { addr: HEAP, weight: 5, dataSource: LOAD | L1 }),
    ...repeated(10, { addr: HEAP + 0x1000, weight: 200, dataSource: LOAD | RAM, period: dramPeriod }),
    ...repeated(20, { addr: SHARED_LINE, weight: 50, dataSource: LOAD | L3 | SNOOP_HITM }),
    ...repeated(20, { addr: SHARED_LINE + 32, dataSource: STORE | L1, event: 1, tid: WORKER, cpu: 1 }),
  ];
  for (const sample of samples) file.sample({ ip: at("hash_round"), period: 100, ...sample });
  return file;
}

/** Has a sample at each data address, of an event that was recorded with `-d`. */
export function jobWithAddresses(event, addresses) {
  const file = new SampleFile([{ ...event, fields: ["addr", "dataSource"] }]).mapBinary(shopd.path);
  for (const addr of addresses) file.sample({ ip: at("hash_round"), addr });
  return file;
}

export const PAGE_FAULTS = { name: "page-faults", type: 1, config: 2, period: 1 };
