import { signal } from "@preact/signals";
import { isCancellation } from "../../engine/browser/client.ts";
import { InputError } from "../../perf/source.ts";

export interface Notice {
  tone: "error" | "info";
  message: string;
  fix?: string;
}

export const notice = signal<Notice>();

export function notify(next: Notice | undefined): void {
  notice.value = next;
}

/** `subject` names the file that the error is about. A cancellation is no error. */
export function reportError(error: unknown, subject?: string): void {
  if (isCancellation(error)) return;
  if (error instanceof InputError) {
    const prefix = subject && !error.message.includes(subject) ? `${subject}: ` : "";
    return notify({ tone: "error", message: prefix + error.message, fix: error.fix });
  }
  console.error(error);
  const message = `Sightline has failed: ${error instanceof Error ? error.message : String(error)}`;
  notify({
    tone: "error",
    message,
    fix: "Reload the page. If it fails again, please report it, with the capture if you can.",
  });
}
