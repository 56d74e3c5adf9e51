// A button that opens the browser's file picker. Whatever its label says, it takes perf.data files, binaries
// and source files alike, and treats them as if they had been dropped on the page. The click already starts
// the engine, the Web Worker that analyses the files, so that the engine loads while the user chooses.

import type { JSX } from "preact";
import { warmEngine } from "../service/client.ts";
import { pickedFiles } from "../state/browser-files.ts";
import { receiveFiles } from "../state/files.ts";

interface Props {
  label: string;
  /** Whether the button is styled as the main action. */
  primary?: boolean;
  /** Whether the user picks a folder and not files. */
  folder?: boolean;
}

export function FileButton({ label, primary, folder }: Props): JSX.Element {
  function onChange({ currentTarget: input }: JSX.TargetedEvent<HTMLInputElement>): void {
    if (input.files?.length) receiveFiles(pickedFiles(input.files));
    // Clearing the input lets the user pick the same file again.
    input.value = "";
  }
  return (
    <label class={primary ? "button primary" : "button"}>
      {label}
      <input
        type="file"
        multiple
        onClick={warmEngine}
        onChange={onChange}
        {...(folder ? { webkitdirectory: true } : {})}
      />
    </label>
  );
}
