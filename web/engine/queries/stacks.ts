import type { StackJoiner } from "../calls/rows.ts";
import type { EtmResult } from "../core.ts";
import type { Piece } from "../decode/plan.ts";
import type { QueryContext } from "./context.ts";
import { type OrderedStay, partOf, StayOrder } from "./stay-order.ts";

const BATCH_BYTES = 256 << 10;

/** Joins each thread's stays, across buffers and CPUs, into whole call stacks. */
export class Stacks {
  readonly joiner: StackJoiner;
  private readonly order: StayOrder;
  private records = new Uint8Array(BATCH_BYTES);

  constructor({ core, recording, scanner }: QueryContext) {
    this.joiner = new core.StackJoiner();
    this.order = new StayOrder(recording, scanner.pieces);
  }

  add(piece: Piece, result: EtmResult, counted: boolean): void {
    this.join(this.order.add(piece, result, counted));
  }

  finish(): void {
    this.join(this.order.finish());
  }

  close(): void {
    this.joiner.delete();
  }

  /** A batch at a time, because the records of many threads can be hundreds of megabytes. */
  private join(stays: OrderedStay[]): void {
    let [from, used] = [0, 0];
    stays.forEach(({ result, row }, n) => {
      const record = partOf(result.stackRecords, result.stays.stackEnd, row);
      if (used + record.length > this.records.length) {
        this.joinBatch(stays.slice(from, n), used);
        [from, used] = [n, 0];
        if (record.length > this.records.length) this.records = new Uint8Array(record.length);
      }
      this.records.set(record, used);
      used += record.length;
    });
    this.joinBatch(stays.slice(from), used);
  }

  private joinBatch(stays: OrderedStay[], recordBytes: number): void {
    const column = (name: "tid" | "space" | "executed"): number[] =>
      stays.map(({ result, row }) => result.stays[name][row]);
    this.joiner.add(
      {
        tid: column("tid"),
        space: column("space"),
        executed: column("executed"),
        piece: stays.map(({ piece }) => piece),
        counted: stays.map(({ counted }) => Number(counted)),
      },
      this.records.subarray(0, recordBytes),
    );
  }
}
