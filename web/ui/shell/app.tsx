import { useSignal, useSignalEffect } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useErrorBoundary } from "preact/hooks";
import { Empty, Prose } from "../components/text.tsx";
import { warmEngine } from "../service/client.ts";
import { droppedFiles } from "../state/browser-files.ts";
import { capture } from "../state/capture.ts";
import { receiveFiles } from "../state/files.ts";
import { notice, notify } from "../state/notices.ts";
import { view } from "../state/view.ts";
import { Header } from "./header.tsx";
import { ImportDialog } from "./import-dialog.tsx";
import { Landing } from "./landing.tsx";
import { SnapshotView } from "./snapshot-view.tsx";
import { Workspace } from "./workspace.tsx";

/** Files can be dropped anywhere on the page. Returns whether some are over it. */
function useDrop(): boolean {
  const depth = useSignal(0);
  useEffect(() => {
    const listening = new AbortController();
    const on = (
      type: "dragenter" | "dragleave" | "dragover" | "drop",
      handle: (data: DataTransfer) => unknown,
    ): void => {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragenter", () => depth.value++ || warmEngine());
    on("dragleave", () => (depth.value = Math.max(0, depth.value - 1)));
    on("dragover", (data) => (data.dropEffect = "copy"));
    on("drop", (data) => {
      depth.value = 0;
      receiveFiles(droppedFiles(data));
    });
    return () => listening.abort();
  }, [depth]);
  return depth.value > 0;
}

function NoticeBar(): JSX.Element | null {
  if (!notice.value) return null;
  const { tone, message, fix } = notice.value;
  return (
    <div class={`notice ${tone}`} role={tone === "error" ? "alert" : "status"}>
      <p>
        <strong>
          <Prose text={message} />
        </strong>{" "}
        {fix && <Prose text={fix} />}
      </p>
      <button class="quiet" aria-label="Dismiss" onClick={() => notify(undefined)}>
        ×
      </button>
    </div>
  );
}

/** What the sender of a bundle wrote. The Overview keeps it too. */
function NoteBar(): JSX.Element | null {
  const dismissed = useSignal<unknown>();
  const bundle = capture.value?.bundle;
  if (!bundle?.note || dismissed.value === bundle || view.value.snapshot) return null;
  return (
    <div class="notice" role="note" aria-label="The sender's note">
      <p class="sent" tabIndex={0}>
        <strong>Note:</strong> {bundle.note}
      </p>
      <button class="quiet" aria-label="Dismiss the note" onClick={() => (dismissed.value = bundle)}>
        ×
      </button>
    </div>
  );
}

function Content(): JSX.Element {
  const [error, retry] = useErrorBoundary(console.error) as [unknown, () => void];
  if (error) {
    return (
      <Empty title="Sightline could not draw this view.">
        {error instanceof Error && error.message} <button onClick={retry}>Try again</button>
      </Empty>
    );
  }
  const { snapshot } = view.value;
  if (snapshot) return <SnapshotView key={snapshot} text={snapshot} />;
  return capture.value ? <Workspace info={capture.value} /> : <Landing />;
}

export function App(): JSX.Element {
  const isDragging = useDrop();
  useSignalEffect(
    () =>
      void (document.title = capture.value
        ? `${capture.value.title ?? capture.value.name} · Sightline`
        : "Sightline"),
  );
  return (
    <>
      <Header />
      <main>
        <NoticeBar />
        <NoteBar />
        <Content />
      </main>
      <ImportDialog />
      {isDragging && <div class="drop-veil">Drop a capture, its binaries, or a folder</div>}
    </>
  );
}
