// The captures (perf.data files) that are open in the page's engine worker: the main one, which the tabs
// show, and at most one other, which it is compared with.

import type { Capture } from "../../engine/index.ts";

export class OpenCaptures {
  #main?: Capture;
  #other?: Capture;
  readonly #closeListeners: (() => void)[] = [];

  /**
   * Returns the main capture. A call can arrive after it has been closed, and then ends as if it was
   * cancelled.
   */
  main(): Capture {
    if (!this.#main) throw new DOMException("no capture is open", "AbortError");
    return this.#main;
  }

  get other(): Capture | undefined {
    return this.#other;
  }

  /** Closes both captures, and makes this one the main capture. */
  replaceMain(capture: Capture): void {
    this.close();
    this.#main = capture;
  }

  replaceOther(capture: Capture | undefined): void {
    this.#other?.close();
    this.#other = capture;
  }

  /** The listener is called whenever the main capture is closed, so that results of it can be dropped. */
  onClose(listener: () => void): void {
    this.#closeListeners.push(listener);
  }

  close(): void {
    this.replaceOther(undefined);
    this.#main?.close();
    this.#main = undefined;
    for (const listener of this.#closeListeners) listener();
  }
}
