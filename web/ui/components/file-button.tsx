import type { JSX } from "preact";
import { warmEngine } from "../service/client.ts";
import { pickedFiles } from "../state/browser-files.ts";
import { receiveFiles } from "../state/files.ts";

/** Whatever it is labelled, it takes captures and binaries alike. */
export function FileButton({
  label,
  primary,
  folder,
}: {
  label: string;
  primary?: boolean;
  folder?: boolean;
}): JSX.Element {
  function onChange({ currentTarget: input }: JSX.TargetedEvent<HTMLInputElement>): void {
    if (input.files?.length) receiveFiles(pickedFiles(input.files));
    // So that the same file can be picked again.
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
