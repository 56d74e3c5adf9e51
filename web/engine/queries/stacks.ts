import type { StackJoiner } from "../calls/rows.ts";
import { concatBytes } from "../columns.ts";
import type { EtmResult } from "../core.ts";
import type { Piece } from "../decode/plan.ts";
import type { QueryContext } from "./context.ts";
import { type OrderedStay, partOf, StayOrder } from "./stay-order.ts";

/** Joins each thread's stays, across buffers and CPUs, into whole call stacks. */
export class Stacks {
  readonly joiner: StackJoiner;
  private readonly order: StayOrder;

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

  private join(stays: OrderedStay[]): void {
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
      concatBytes(stays.map(({ result, row }) => partOf(result.stackRecords, result.stays.stackEnd, row))),
    );
  }
}
