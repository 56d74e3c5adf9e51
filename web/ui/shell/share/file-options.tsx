import { proxy } from "comlink";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatList, plural } from "../../../base/format.ts";
import { InputError } from "../../../base/input-error.ts";
import { findStore, upload } from "../../../share/browser/upload.ts";
import { LONGEST_NOTE } from "../../../share/bundle/manifest.ts";
import type { BundleContents, BundleOptions } from "../../../share/bundle/write.ts";
import { BUNDLE_SUFFIX } from "../../../share/site.ts";
import { LARGEST_EMBEDDED, STANDALONE_PAGE, standaloneSize } from "../../../share/standalone.ts";
import { detached, encodeView } from "../../../share/view.ts";
import { download } from "../../components/saving.ts";
import type { WrittenBundle } from "../../service/bundle-methods.ts";
import { callEngine } from "../../service/client.ts";
import { isStandalone } from "../../service/embedded.ts";
import { completeWholeResult, type OpenCapture } from "../../state/capture.ts";
import { view } from "../../state/view.ts";
import { linkTo, Problem, ShareOption, TaskOutcome, useWork } from "./share-option.tsx";
import { type Steps, useTask, type Work } from "./use-task.ts";

/** A larger one goes straight to its file, where the browser can do that. */
const LARGEST_BLOB = 1e9;

type Picker = (options: { suggestedName: string }) => Promise<FileSystemFileHandle>;

async function fetchPage(): Promise<string | undefined> {
  if (isStandalone) return undefined;
  const response = await fetch(STANDALONE_PAGE).catch(() => undefined);
  if (response?.ok) return response.text();
  throw new InputError(
    `This site's ${STANDALONE_PAGE} cannot be loaded.`,
    "Check the network, and open Share again.",
  );
}

function describe(contents: BundleContents, withSources: boolean): string {
  const { name, binaries, sources, processes, lacksStackCopies } = contents;
  const whole = processes.length
    ? ` It has all of the capture, whatever the filters: ${formatList(processes, 4)}.`
    : "";
  const stacks = lacksStackCopies ? " The copies of the stacks are left out." : "";
  const parts = [
    name,
    `${plural(binaries.count, "binary or debug file", "binaries and debug files")} (${formatBytes(binaries.size)})`,
    withSources && sources.count > 0 && plural(sources.count, "source file"),
    "this view",
  ];
  return `${formatList(
    parts.filter((part) => part !== false),
    4,
  )}. It gives the same results with no other file.${whole}${stacks}`;
}

const remark = ({ anonymizedMembers: changed }: WrittenBundle): string =>
  changed.length ? ` The host name was also overwritten in ${formatList(changed)}.` : "";

interface Props {
  info: OpenCapture;
  /** It holds for a snapshot too. */
  withSources: boolean;
  setWithSources: (withSources: boolean) => void;
}

export function FileOptions({ info, withSources, setWithSources }: Props): JSX.Element {
  const [note, setNote] = useState(info.bundle?.note ?? "");
  const [anonymous, setAnonymous] = useState(false);
  const options: BundleOptions = { view: encodeView(detached(view.value)), note, withSources, anonymous };
  const pass = completeWholeResult.value;
  const { result: contents, problem } = useWork(
    async () => pass && callEngine((engine) => engine.describeBundle(options)),
    [pass, withSources, anonymous],
  );
  const page = useWork(fetchPage, []);
  const store = useWork(async () => (isStandalone ? undefined : findStore()), []);
  const { task, start, stop } = useTask();
  const { name = "", size = 0, sources } = contents ?? {};

  const make = (
    { begin }: Steps,
    target: { page?: string; handle?: FileSystemFileHandle },
  ): Promise<WrittenBundle> => {
    const onProgress = proxy(begin("Packing"));
    return callEngine((engine) => engine.makeBundle(options, target, onProgress));
  };
  const save =
    (file: string, html?: string): Work =>
    async (steps) => {
      const pick = (window as { showSaveFilePicker?: Picker }).showSaveFilePicker;
      const handle = size > LARGEST_BLOB ? await pick?.({ suggestedName: file }) : undefined;
      const made = await make(steps, { page: html, handle });
      if (made.blob) download(file, new Blob([made.blob], { type: "application/octet-stream" }));
      return { message: `Saved as ${handle?.name ?? file}.${remark(made)}` };
    };
  const send: Work = async (steps) => {
    const made = await make(steps, {});
    const url = await upload(store.result!, name, made.blob!, {
      ...steps,
      onProgress: steps.begin("Uploading"),
    });
    return { message: `Uploaded.${remark(made)}`, link: linkTo({ source: { url } }) };
  };
  const button = (way: string, label: string, work: Work, isPossible: boolean): JSX.Element => (
    <button disabled={!contents || !isPossible || !!task?.progress} onClick={() => start(way, work)}>
      {label}
    </button>
  );
  const outcome = (way: string): JSX.Element | null =>
    task?.way === way ? <TaskOutcome task={task} onStop={stop} /> : null;
  const fits = size <= LARGEST_EMBEDDED;

  return (
    <>
      <div class="way choices">
        <textarea
          class="search"
          aria-label="Note"
          placeholder="A note for whoever opens it"
          rows={2}
          maxLength={LONGEST_NOTE}
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
        <label class="check">
          <input
            type="checkbox"
            disabled={!sources?.count}
            checked={withSources}
            onChange={() => setWithSources(!withSources)}
          />{" "}
          Include sources{" "}
          {sources && (
            <span class="muted">
              (
              {sources.count
                ? `${plural(sources.count, "file")}, ${formatBytes(sources.size)}`
                : "none have been added"}
              )
            </span>
          )}
        </label>
        <label class="check">
          <input type="checkbox" checked={anonymous} onChange={() => setAnonymous(!anonymous)} /> Remove the
          host name and the command line
        </label>
        <Problem notice={problem} />
      </div>
      <ShareOption
        title="Bundle"
        size={contents && formatBytes(size)}
        about={
          contents
            ? describe(contents, withSources)
            : "The capture and its binaries, once it is known which it needs."
        }
        action={button("bundle", "Download bundle", save(name + BUNDLE_SUFFIX), true)}
      >
        {outcome("bundle")}
      </ShareOption>
      <ShareOption
        title="One HTML file"
        size={
          contents && page.result && fits ? formatBytes(standaloneSize(page.result.length, size)) : undefined
        }
        about={
          isStandalone
            ? "This page is such a file: pass it on as it is."
            : `Sightline with the bundle inside, which opens with a double click, offline. ${fits ? "For" : "This is too large: it is for"} bundles of up to ${formatBytes(LARGEST_EMBEDDED)}.`
        }
        action={button("html", "Download HTML", save(`${name}.html`, page.result), fits && !!page.result)}
      >
        <Problem notice={page.problem} />
        {outcome("html")}
      </ShareOption>
      <ShareOption
        title="Team store"
        size={contents && store.result && formatBytes(size)}
        about={
          store.result
            ? `Uploads the bundle to ${store.result.upload} and copies its link. Whoever has the link and can reach the store can read it.`
            : "This site has none. Its owner can name one in a sightline.json beside the page."
        }
        action={button("store", "Upload", send, !!store.result)}
      >
        <Problem notice={store.problem} />
        {outcome("store")}
      </ShareOption>
    </>
  );
}
