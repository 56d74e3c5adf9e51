/** What the writers of all formats have in common. */
import type { CallSliceOptions } from "../analyses/calls/call-slices.ts";
import { InputError } from "../base/input-error.ts";
import type { Selected } from "../engine/index.ts";

export type Sink = (data: string | Uint8Array) => Promise<void>;

export type ExportOptions = CallSliceOptions;

export interface Target {
  write: Sink;
  /** Takes what the user must know of the result. */
  note(text: string): void;
  options: ExportOptions;
}

/** It is given one capture after the other, and keeps none of them. */
export interface Exporter {
  add(selected: Selected): Promise<void>;
  finish(): Promise<void>;
}

export const NOTHING_RAN = new InputError(
  "Nothing ran in the selection, so there is nothing to export.",
  "Add the binaries, or widen the filters.",
);

const CHUNK_CHARACTERS = 1 << 16;

export async function writeLines(write: Sink, lines: Iterable<string>): Promise<void> {
  let text = "";
  for (const line of lines) {
    text += `${line}\n`;
    if (text.length < CHUNK_CHARACTERS) continue;
    await write(text);
    text = "";
  }
  if (text) await write(text);
}
