import { signal } from "@preact/signals";
import { InputError } from "../../base/input-error.ts";
import { isCancellation } from "../service/client.ts";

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
export function noticeOf(error: unknown, subject?: string): Notice | undefined {
  if (isCancellation(error)) return undefined;
  if (error instanceof InputError) {
    const prefix = subject && !error.message.includes(subject) ? `${subject}: ` : "";
    return { tone: "error", message: prefix + error.message, fix: error.fix };
  }
  console.error(error);
  return {
    tone: "error",
    message: `Sightline has failed: ${error instanceof Error ? error.message : String(error)}`,
    fix: "Reload the page. If it fails again, please report it, with the capture if you can.",
  };
}

export function reportError(error: unknown, subject?: string): void {
  notice.value = noticeOf(error, subject) ?? notice.peek();
}
