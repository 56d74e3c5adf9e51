import { signal } from "@preact/signals";
import type { PacketWindow } from "../../../analyses/packets/browse.ts";
import { callEngine } from "../../service/client.ts";
import { runJob } from "../../state/jobs.ts";

/** Rows that are fetched on either side, and how near their end the next are fetched. */
const [AROUND, MARGIN] = [400, 150];

/** A few hundred rows of a list that is never counted. `top` is the first in view. */
export class PacketScroller {
  readonly window = signal<PacketWindow & { top: number; isLast: boolean }>();
  /** How many rows are in view. */
  visible = 1;
  private isFetching = false;

  /** Shows the offset `rowsAbove` rows from the top. */
  jump(offset: number, rowsAbove = 0): void {
    this.fetch(offset, 0, (index) => index - rowsAbove);
  }

  moveBy(count: number): void {
    const shown = this.window.peek();
    if (!shown?.rows.length) return;
    const { rows, isLast } = shown;
    const top = this.clamp(shown.top + count, rows.length);
    this.window.value = { ...shown, top };
    const runsOut =
      (top < MARGIN && rows[0].offset > 0) || (top + this.visible + MARGIN > rows.length && !isLast);
    if (!runsOut || this.isFetching) return;
    const { offset } = rows[top];
    const first = rows.findIndex((row) => row.offset === offset);
    this.fetch(offset, top - first, (index) => index + (this.window.peek()?.top ?? top) - first);
  }

  private clamp(top: number, length: number): number {
    return Math.max(0, Math.min(top, length - this.visible));
  }

  private fetch(offset: number, skipped: number, topOf: (index: number) => number): void {
    const request = { offset, before: AROUND, after: skipped + AROUND };
    this.isFetching = true;
    void runJob("packets", "Reading packets", async ({ isCurrent, onProgress }) => {
      const found = (await callEngine((engine) =>
        engine.query("packets", {}, request, onProgress),
      )) as PacketWindow;
      if (!isCurrent()) return;
      this.isFetching = false;
      const { rows, index } = found;
      this.window.value = {
        ...found,
        top: this.clamp(topOf(index), rows.length),
        isLast: rows.length - index < request.after,
      };
    });
  }
}
