import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

export function Modal({
  title,
  remark,
  onClose,
  children,
}: {
  title: string;
  remark: string;
  onClose: () => void;
  children: ComponentChildren;
}): JSX.Element {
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
