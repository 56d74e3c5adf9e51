// A long job whose promises all resolve at once never returns to the event loop. Until it does, its thread
// sees neither Ctrl-C nor a message that cancels the job. Such jobs call `letEventLoopRun` between their steps.

const MAX_BUSY_MS = 50;

let lastRunMs = performance.now();

/** Returns to the event loop, unless this function has done so a moment ago. */
export async function letEventLoopRun(): Promise<void> {
  if (performance.now() - lastRunMs < MAX_BUSY_MS) return;
  await new Promise((resolve) => setTimeout(resolve));
  lastRunMs = performance.now();
}
