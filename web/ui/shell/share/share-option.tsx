/** The parts that each way of sharing is made of. */
import type { ComponentChildren, JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { encodeView, type View } from "../../../share/view.ts";
import { ProgressBar } from "../../components/progress-bar.tsx";
import { copyText } from "../../components/saving.ts";
import { Prose } from "../../components/text.tsx";
import { type Notice, noticeOf } from "../../state/notices.ts";
import type { Task } from "./use-task.ts";

export const linkTo = (view: View): string => `${location.href.replace(/#.*/, "")}#${encodeView(view)}`;

export function ShareOption({
  title,
  size,
  about,
  action,
  children,
}: {
  title: string;
  size?: string;
  about: ComponentChildren;
  action?: ComponentChildren;
  children?: ComponentChildren;
}): JSX.Element {
  return (
    <section class="way" aria-label={title}>
      <div class="way-head">
        <div class="grow">
          <h3>
            {title} {size && <span class="muted">{size}</span>}
          </h3>
          <p class="muted">{about}</p>
        </div>
        {action}
      </div>
      {children}
    </section>
  );
}

/** The link can also be selected, for where the browser has no clipboard for the page. */
export function LinkField({
  label,
  link,
  copies,
}: {
  label: string;
  link?: string;
  copies?: boolean;
}): JSX.Element {
  const field = useRef<HTMLInputElement>(null);
  const [outcome, setOutcome] = useState<{ link: string; text: string }>();
  async function copy(text: string): Promise<void> {
    const isCopied = await copyText(text);
    if (!isCopied) field.current?.select();
    setOutcome({ link: text, text: isCopied ? "Copied" : "Press Ctrl+C" });
  }
  useEffect(() => void (copies && link && copy(link)), [copies, link]);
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
      <button
        disabled={!link}

        onClick={() => void (link && copy(link))}
      >
        <span aria-live="polite">{outcome && outcome.link === link ? outcome.text : "Copy link"}</span>
      </button>
    </div>
  );
}

export function Problem({ notice }: { notice?: Notice }): JSX.Element | null {
  if (!notice) return null;
  return (
    <p class="problem" role="alert">
      <strong>
        <Prose text={notice.message} />
      </strong>{" "}
      <Prose text={notice.fix ?? ""} />
    </p>
  );
}

export function TaskOutcome({
  task: { progress, done, problem },
  onStop,
}: {
  task: Task;
  onStop: () => void;
}): JSX.Element {
  return (
    <>
      {progress && <ProgressBar {...progress} onStop={onStop} />}
      {done && (
        <p class="done" role="status">
          <Prose text={done.message} />
        </p>
      )}
      {done?.link && <LinkField label="Link to the upload" link={done.link} copies />}
      <Problem notice={problem} />
    </>
  );
}

/** Works something out, and again when `inputs` change. */
export function useWork<Result>(
  work: () => Promise<Result>,
  inputs: unknown[],
): { result?: Result; problem?: Notice } {
  const [outcome, setOutcome] = useState<{ result?: Result; problem?: Notice }>({});
  useEffect(() => {
    let isWanted = true;
    work().then(
      (result) => isWanted && setOutcome({ result }),
      (error: unknown) => isWanted && setOutcome({ problem: noticeOf(error) }),
    );
    return () => void (isWanted = false);
  }, inputs);
  return outcome;
}
