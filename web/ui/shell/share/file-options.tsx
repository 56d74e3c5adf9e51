// The files that the Share dialog offers. All of them hold a bundle: the capture (the open perf.data) with
// its binaries, the current view (the tab, the filter and so on) and, if the user likes, a note and the
// source files. The bundle can be downloaded as it is, downloaded inside one HTML file that also holds
// Sightline (a standalone page), or uploaded to the team store, a web server that the site's owner has set up
// for bundles.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes, formatList, plural } from "../../../base/format.ts";
import { InputError } from "../../../base/input-error.ts";
import { findTeamStore } from "../../../share/browser/upload.ts";
import type { BundleContents } from "../../../share/bundle/contents.ts";
import { MAX_NOTE_LENGTH } from "../../../share/bundle/manifest.ts";
import type { BundleOptions } from "../../../share/bundle/write.ts";
import { encodeView } from "../../../share/link/encode.ts";
import { BUNDLE_SUFFIX } from "../../../share/site.ts";
import { MAX_EMBEDDED_BYTES, STANDALONE_PAGE, standaloneSize } from "../../../share/standalone.ts";
import { withoutCapture } from "../../../share/view.ts";
import { Checkbox } from "../../components/choices.tsx";
import { callEngine } from "../../service/client.ts";
import { isStandalone } from "../../service/embedded.ts";
import { completeWholeResult, type OpenCapture } from "../../state/capture.ts";
import { view } from "../../state/view.ts";
import { saveBundle, uploadToStore } from "./bundle-tasks.ts";
import { Problem, TaskOption } from "./share-option.tsx";
import { useAsyncResult } from "./use-async-result.ts";
import { type TaskRunner, useTask } from "./use-task.ts";

const MAX_LISTED_NAMES = 4;

/** Fetches the HTML that a bundle is embedded in. A standalone page has no server, and gets undefined. */
async function fetchStandalonePage(): Promise<string | undefined> {
  if (isStandalone) return undefined;
  const response = await fetch(STANDALONE_PAGE).catch(() => undefined);
  if (response?.ok) return response.text();
  throw new InputError(
    `This site's ${STANDALONE_PAGE} cannot be loaded.`,
    "Check the network, and open Share again.",
  );
}

function describeContents(contents: BundleContents, withSources: boolean): string {
  const { name, binaries, sources, processes, lacksStackCopies } = contents;
  const binaryCount = plural(binaries.count, "binary or debug file", "binaries and debug files");
  const parts = [name, `${binaryCount} (${formatBytes(binaries.size)})`];
  if (withSources && sources.count > 0) parts.push(plural(sources.count, "source file"));
  parts.push("this view");

  const sentences = [
    `${formatList(parts, MAX_LISTED_NAMES)}.`,
    "It gives the same results with no other file.",
  ];
  if (processes.length) {
    sentences.push(
      `It has all of the capture, whatever the filters: ${formatList(processes, MAX_LISTED_NAMES)}.`,
    );
  }
  // These are the copies of stack memory that `perf record --call-graph dwarf` puts into each sample.
  if (lacksStackCopies) sentences.push("The copies of the stacks are left out.");
  return sentences.join(" ");
}

function describeSources({ count, size }: BundleContents["sources"]): string {
  return count ? `${plural(count, "file")}, ${formatBytes(size)}` : "none have been added";
}

interface OptionProps {
  options: BundleOptions;
  /** What the bundle will hold. This is undefined until it has been worked out. */
  contents?: BundleContents;
  /** Runs one task at a time for all the options, and holds its progress and outcome. */
  runner: TaskRunner;
}

function BundleOption({ options, contents, runner }: OptionProps): JSX.Element {
  const work = contents && saveBundle(options, contents.name + BUNDLE_SUFFIX, contents.size);
  const about = contents
    ? describeContents(contents, options.withSources ?? false)
    : "The capture and its binaries, once it is known which it needs.";
  return (
    <TaskOption
      title="Bundle"
      detail={contents && formatBytes(contents.size)}
      about={about}
      buttonText="Download bundle"
      runner={runner}
      work={work}
    />
  );
}

function describeHtmlFile(fits: boolean): string {
  if (isStandalone) return "This page is such a file: pass it on as it is.";
  const limit = `${fits ? "For" : "This is too large: it is for"} bundles of up to ${formatBytes(MAX_EMBEDDED_BYTES)}.`;
  return `Sightline with the bundle inside, which opens with a double click, offline. ${limit}`;
}

function HtmlFileOption({ options, contents, runner }: OptionProps): JSX.Element {
  const { result: page, problem } = useAsyncResult(fetchStandalonePage, []);
  const fits = (contents?.size ?? 0) <= MAX_EMBEDDED_BYTES;
  const isPossible = contents && page && fits;
  const work = isPossible ? saveBundle(options, `${contents.name}.html`, contents.size, page) : undefined;
  return (
    <TaskOption
      title="One HTML file"
      detail={isPossible ? formatBytes(standaloneSize(page.length, contents.size)) : undefined}
      about={describeHtmlFile(fits)}
      buttonText="Download HTML"
      runner={runner}
      work={work}
      problem={problem}
    />
  );
}

function TeamStoreOption({ options, contents, runner }: OptionProps): JSX.Element {
  const { result: store, problem } = useAsyncResult(
    async () => (isStandalone ? undefined : findTeamStore()),
    [],
  );
  const work = contents && store && uploadToStore(options, contents.name, store);
  const about = store
    ? `Uploads the bundle to ${store.upload} and copies its link. Whoever has the link and can reach the store can read it.`
    : "This site has none. Its owner can name one in a sightline.json beside the page.";
  return (
    <TaskOption
      title="Team store"
      detail={contents && store && formatBytes(contents.size)}
      about={about}
      buttonText="Upload"
      runner={runner}
      work={work}
      problem={problem}
    />
  );
}

interface Props {
  info: OpenCapture;
  /**
   * Whether to include source files. The dialog holds this choice, because the choice also applies to the
   * link that carries a tab's contents.
   */
  withSources: boolean;
  setWithSources: (withSources: boolean) => void;
}

export function FileOptions({ info, withSources, setWithSources }: Props): JSX.Element {
  const [note, setNote] = useState(info.bundle?.note ?? "");
  const [anonymous, setAnonymous] = useState(false);
  const options: BundleOptions = {
    view: encodeView(withoutCapture(view.value)),
    note,
    withSources,
    anonymous,
  };
  const runner = useTask();

  // Which binaries the bundle needs is known once the whole capture has been decoded.
  const completeWhole = completeWholeResult.value;
  const { result: contents, problem } = useAsyncResult(
    async () => completeWhole && callEngine((engine) => engine.describeBundle(options)),
    [completeWhole, withSources, anonymous],
  );
  const sources = contents?.sources;

  return (
    <>
      <div class="share-option choices">
        <textarea
          class="search"
          aria-label="Note"
          placeholder="A note for whoever opens it"
          rows={2}
          maxLength={MAX_NOTE_LENGTH}
          value={note}
          onInput={(event) => setNote(event.currentTarget.value)}
        />
        <Checkbox checked={withSources} onChange={setWithSources} disabled={!sources?.count}>
          Include sources {sources && <span class="muted">({describeSources(sources)})</span>}
        </Checkbox>
        <Checkbox checked={anonymous} onChange={setAnonymous}>
          Remove the host name and the command line
        </Checkbox>
        <Problem notice={problem} />
      </div>
      <BundleOption options={options} contents={contents} runner={runner} />
      <HtmlFileOption options={options} contents={contents} runner={runner} />
      <TeamStoreOption options={options} contents={contents} runner={runner} />
    </>
  );
}
