import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { capture } from "../state/capture.ts";
import { notify, reportError } from "../state/notices.ts";
import { changed, navigate, view } from "../state/view.ts";

export function SearchBox({ label }: { label: string }): JSX.Element {
  const { search = "" } = view.value;
  const onInput = ({ currentTarget }: JSX.TargetedEvent<HTMLInputElement>): void =>
    navigate(changed({ search: currentTarget.value }), { replace: search !== "" });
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

function download(name: string, text: string): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/tab-separated-values" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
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
    const text = await tsv();
    try {
      await navigator.clipboard.writeText(text);
    } catch {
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
    download(`${capture.value?.name.replace(/.*\//, "")}.${name.toLowerCase()}.tsv`, await tsv());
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
