// The header's Share button and its dialog. The left column has the links that can be passed on, and the
// right column has the files that hold the capture (the open perf.data) itself.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { OpenCapture } from "../../state/capture.ts";
import { FileOptions } from "./file-options.tsx";
import { HostedLink, SnapshotLink, ViewLink } from "./link-options.tsx";
import { Modal } from "./modal.tsx";

/** Whether the page's address is of no use on another machine. */
const isPageLocal =
  location.protocol === "file:" || /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

function ShareDialog({ info, onClose }: { info: OpenCapture; onClose: () => void }): JSX.Element {
  // The choice to include source files applies to the files and to the snapshot link, which carries the
  // contents of a tab, so it is held here.
  const [withSources, setWithSources] = useState(false);
  return (
    <Modal
      title="Share"
      remark="Nothing leaves this machine unless you upload it or pass it on."
      onClose={onClose}
    >
      <div class="share-columns">
        <div>
          <ViewLink info={info} />
          <SnapshotLink info={info} withSources={withSources} />
          <HostedLink info={info} />
          {isPageLocal && (
            <p class="share-option muted small">
              This page's address works on this machine only. A colleague can put a link's part from # on
              after the address of their own Sightline.
            </p>
          )}
        </div>
        <div>
          <FileOptions info={info} withSources={withSources} setWithSources={setWithSources} />
        </div>
      </div>
    </Modal>
  );
}

export function ShareButton({ info }: { info: OpenCapture }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button class="button primary" aria-haspopup="dialog" onClick={() => setOpen(true)}>
        Share
      </button>
      {isOpen && <ShareDialog key={info.fingerprint} info={info} onClose={() => setOpen(false)} />}
    </>
  );
}
