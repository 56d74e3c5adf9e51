import { useEffect, useRef, useState } from "preact/hooks";
import { callEngine } from "../../service/client.ts";
import { type Notice, noticeOf } from "../../state/notices.ts";

export interface Steps {
  signal: AbortSignal;
  /** Returns the callback for its progress. */
  begin: (label: string) => (share: number) => void;
}

/** What a button of the dialog has started: running, done or failed. */
export interface Task {
  way: string;
  progress?: { label: string; share: number };
  done?: { message: string; link?: string };
  problem?: Notice;
}

export type Work = (steps: Steps) => Promise<Task["done"]>;

/** One at a time. Closing the dialog stops it. */
export function useTask(): { task?: Task; start: (way: string, work: Work) => void; stop: () => void } {
  const [task, setTask] = useState<Task>();
  const running = useRef<AbortController>();
  useEffect(() => () => running.current?.abort(), []);

  function start(way: string, work: Work): void {
    const { signal } = (running.current = new AbortController());
    let isOver = false;
    const show = (state: Omit<Task, "way">): void =>
      void (signal.aborted || isOver || setTask({ way, ...state }));
    signal.addEventListener("abort", () => void callEngine((engine) => engine.cancel("share")));
    const begin: Steps["begin"] = (label) => {
      show({ progress: { label, share: 0 } });
      return (share) => show({ progress: { label, share } });
    };
    void work({ signal, begin })
      .then(
        (done) => show({ done }),
        (error: unknown) => show({ problem: noticeOf(error) }),
      )
      .finally(() => (isOver = true));
  }
  function stop(): void {
    running.current?.abort();
    setTask(undefined);
  }
  return { task, start, stop };
}
