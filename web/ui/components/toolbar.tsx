import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { capture } from "../state/capture.ts";
import { notify, reportError } from "../state/notices.ts";
import { viewWith, navigate, view } from "../state/view.ts";
import { copyText, download } from "./saving.ts";

export function SearchBox({ label }: { label: string }): JSX.Element {
  const { search = "" } = view.value;
  const onInput = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>): void =>
    navigate(viewWith({ search: currentTarget.value }), { replace: search !== "" });
  return (
    <input
      type="search"
      class="search"
      aria-label={label}
      placeholder={label}
      value={search}
      onInput={onInput}
      spellcheck={false}
    />
  );
}

/** `tsv` makes the table's text when it is wanted. */
export function SaveButtons({
  name,
  tsv,
}: {
  name: string;
  tsv: () => string | Promise<string>;
}): JSX.Element {
  const copied = useSignal(false);
  async function copy(): Promise<void> {
    if (!(await copyText(await tsv()))) {
      return notify({
        tone: "error",
        message: "The browser does not let this page use the clipboard.",
        fix: "Download the table instead.",
      });
    }
    copied.value = true;
    setTimeout(() => (copied.value = false), 1500);
  }
  const save = async (): Promise<void> =>
    download(
      `${capture.value?.name.replace(/.*\//, "") ?? "snapshot"}.${name.toLowerCase()}.tsv`,
      new Blob([await tsv()], { type: "text/tab-separated-values" }),
    );
  return (
    <span class="save">
      <button class="quiet" aria-label={`Copy ${name}`} onClick={() => void copy().catch(reportError)}>
        {copied.value ? "Copied" : "Copy"}
      </button>
      <button class="quiet" aria-label={`Download ${name}`} onClick={() => void save().catch(reportError)}>
        Download
      </button>
    </span>
  );
}
