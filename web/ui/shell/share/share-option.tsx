// The building blocks of the Share and Export dialogs. Each thing that they offer, such as a link or a file
// format, is an option: a title, a description and a button, below which a link, progress or an error can
// appear.

import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { encodeView } from "../../../share/link/encode.ts";
import type { View } from "../../../share/view.ts";
import { ProgressBar } from "../../components/progress-bar.tsx";
import { copyText } from "../../components/saving.ts";
import { TextWithCode } from "../../components/text.tsx";
import type { Notice } from "../../state/notices.ts";
import type { TaskRunner } from "./use-task.ts";

/** Returns the full URL that opens this page at a view: a capture with its tab, its filter and so on. */
export function linkTo(view: View): string {
  const pageUrl = location.href.replace(/#.*/, "");
  return `${pageUrl}#${encodeView(view)}`;
}

interface ShareOptionProps {
  title: string;
  /** A few words after the title, such as the size of the file. */
  detail?: string;
  about: ComponentChildren;
  /** The button that goes beside the description. */
  action?: ComponentChildren;
  children?: ComponentChildren;
}

export function ShareOption({ title, detail, about, action, children }: ShareOptionProps): JSX.Element {
  return (
    <section class="share-option" aria-label={title}>
      <div class="share-option-head">
        <div class="grow">
          <h3>
            {title} {detail && <span class="muted">{detail}</span>}
          </h3>
          <p class="muted">{about}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

interface LinkFieldProps {
  label: string;
  /** This is undefined while the link is being made. */
  link?: string;
  /** Whether the link is copied as soon as it is there. */
  copiesWithoutClick?: boolean;
}

/**
 * Shows a link with a button that copies it. If the browser refuses that, the link is selected for the user
 * to copy.
 */
export function LinkField({ label, link, copiesWithoutClick }: LinkFieldProps): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [lastCopy, setLastCopy] = useState<{ link: string; buttonText: string }>();

  async function copy(): Promise<void> {
    if (!link) return;
    const isCopied = await copyText(link);
    if (!isCopied) field.current?.select();
    setLastCopy({ link, buttonText: isCopied ? "Copied" : "Press Ctrl+C" });
  }

  useEffect(() => {
    if (copiesWithoutClick) void copy();
  }, [copiesWithoutClick, link]);

  const buttonText = lastCopy && lastCopy.link === link ? lastCopy.buttonText : "Copy link";
  return (
    <div class="link-field">
      <input
        ref={field}
        class="search grow"
        readOnly
        aria-label={label}
        value={link ?? ""}
        onFocus={(event) => event.currentTarget.select()}
      />
      <button disabled={!link} onClick={() => void copy()}>
        <span aria-live="polite">{buttonText}</span>
      </button>
    </div>
  );
}

export function Problem({ notice }: { notice?: Notice }): JSX.Element | null {
  if (!notice) return null;
  return (
    <p class="problem" role="alert">
      <strong>
        <TextWithCode text={notice.message} />
      </strong>{" "}
      <TextWithCode text={notice.fix ?? ""} />
    </p>
  );
}

/** Shows the progress or the outcome of the dialog's task, if it is this option that has started it. */
export function TaskOutcome({ runner, option }: { runner: TaskRunner; option: string }): JSX.Element | null {
  if (runner.task?.option !== option) return null;
  const { progress, done, problem } = runner.task;
  return (
    <>
      {progress && <ProgressBar {...progress} onStop={runner.stop} />}
      {done && (
        <p class="done" role="status">
          <TextWithCode text={done.message} />
        </p>
      )}
      {done?.link && <LinkField label="Link to the upload" link={done.link} copiesWithoutClick />}
      <Problem notice={problem} />
    </>
  );
}
