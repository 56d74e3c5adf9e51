// Draws a progress bar on standard error, if that is a terminal.

const BAR_WIDTH = 30;
/** A command that finishes within this time shows no bar. */
const DELAY_MS = 200;
const REDRAW_MS = 80;
const ERASE_TO_END_OF_LINE = "\x1b[K";

export class ProgressBar {
  private nextDraw = performance.now() + DELAY_MS;
  private isShown = false;

  constructor(private readonly terminal: Pick<NodeJS.WriteStream, "isTTY" | "write"> = process.stderr) {}

  /**
   * Returns the callback for one phase of the work. Its argument is the fraction that is done, from 0 to 1.
   */
  phase(label: string): (share: number) => void {
    return (share) => {
      if (!this.terminal.isTTY || performance.now() < this.nextDraw) return;
      this.nextDraw = performance.now() + REDRAW_MS;
      const bar = "█".repeat(Math.round(share * BAR_WIDTH)).padEnd(BAR_WIDTH, "░");
      this.terminal.write(`\r${label} ${bar} ${Math.floor(100 * share)}%${ERASE_TO_END_OF_LINE}`);
      this.isShown = true;
    };
  }

  clear(): void {
    if (this.isShown) this.terminal.write(`\r${ERASE_TO_END_OF_LINE}`);
    this.isShown = false;
  }
}
