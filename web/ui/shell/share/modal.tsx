// The frame of the Share and Export dialogs. It opens as a modal dialog when it is mounted.

import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  title: string;
  /** A sentence that goes beside the title. */
  remark: string;
  onClose: () => void;
  children: ComponentChildren;
}

export function Modal({ title, remark, onClose, children }: Props): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} class="share" aria-label={title} onClose={onClose}>
      <div class="card-head">
        <h2>{title}</h2>
        <span class="muted">{remark}</span>
        <button class="quiet" aria-label="Close" onClick={() => dialog.current?.close()}>
          ×
        </button>
      </div>
      {children}
    </dialog>
  );
}
