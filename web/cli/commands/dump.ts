import { QUERIES } from "../../analyses/index.ts";
import { PACKET_COLUMNS, packetColumns } from "../../analyses/packets/columns.ts";
import type { Packet } from "../../analyses/packets/packet.ts";
import { InputError } from "../../base/input-error.ts";
import { type Run, writeTable } from "../run.ts";

export interface DumpOptions {
  from?: number;
  until?: number;
  kind?: string[];
  count?: number;
}

export function dump(run: Run, { from, until, kind, count = Infinity }: DumpOptions): Promise<void> {
  const { cpus, pids, tids, times, addresses, ...others } = run.filter;
  if (Object.values(others).some((value) => value !== undefined)) {
    throw new InputError(
      "That filter is about decoded samples or instructions, and `dump` lists packets.",
      "Select them with --from, --until, --kind, --address, --cpu, --pid, --tid or --time.",
    );
  }
  async function* batches(): AsyncGenerator<Packet[]> {
    const query = { from, until, kinds: kind, cpus, pids, tids, times, addresses };
    for await (const batch of await run.capture.query(QUERIES.packetStream, {}, query, run.control)) {
      yield batch.slice(0, count);
      if ((count -= batch.length) <= 0) return;
    }
  }
  const forPeople = packetColumns(run.capture.info.trace === "etm", 16);
  return writeTable(run, run.format === "table" ? forPeople : PACKET_COLUMNS, batches());
}
