import type { EtmResult } from "../../core/module.ts";
import type { StackJoiner } from "../../core/stack-rows.ts";
import type { QueryContext } from "../query/context.ts";
import type { Piece } from "../decode/plan.ts";
import { type OrderedSlice, partOf, SliceOrder } from "./slice-order.ts";

const BATCH_BYTES = 256 << 10;

/** Joins each thread's stays, across buffers and CPUs, into whole call stacks. */
export class Stacks {
  readonly joiner: StackJoiner;
  private readonly order: SliceOrder;
  private records = new Uint8Array(BATCH_BYTES);

  constructor({ core, recording, scanner }: QueryContext) {
    this.joiner = new core.StackJoiner();
    this.order = new SliceOrder(recording, scanner.pieces);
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
  private join(slices: OrderedSlice[]): void {
    let [from, used] = [0, 0];
    slices.forEach(({ result, row }, n) => {
      const record = partOf(result.stackRecords, result.slices.stackEnd, row);
      if (used + record.length > this.records.length) {
        this.joinBatch(slices.slice(from, n), used);
        [from, used] = [n, 0];
        if (record.length > this.records.length) this.records = new Uint8Array(record.length);
      }
      this.records.set(record, used);
      used += record.length;
    });
    this.joinBatch(slices.slice(from), used);
  }

  private joinBatch(slices: OrderedSlice[], recordBytes: number): void {
    const column = (name: "tid" | "space" | "executed"): number[] =>
      slices.map(({ result, row }) => result.slices[name][row]);
    this.joiner.add(
      {
        tid: column("tid"),
        space: column("space"),
        executed: column("executed"),
        piece: slices.map(({ piece }) => piece),
        counted: slices.map(({ counted }) => Number(counted)),
      },
      this.records.subarray(0, recordBytes),
    );
  }
}
