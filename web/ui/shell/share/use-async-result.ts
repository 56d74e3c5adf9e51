// A hook with which the Share dialog works out what its options would hold, such as the size of a file to
// download.

import { useEffect, useState } from "preact/hooks";
import { type Notice, noticeOf } from "../../state/notices.ts";

interface AsyncResult<Result> {
  result?: Result;
  /** The error, worded for the user, if the work has failed. */
  problem?: Notice;
}

/**
 * Runs `work`, and again when the inputs change. The earlier outcome is returned until a run has finished.
 */
export function useAsyncResult<Result>(work: () => Promise<Result>, inputs: unknown[]): AsyncResult<Result> {
  const [outcome, setOutcome] = useState<AsyncResult<Result>>({});
  useEffect(() => {
    let isCurrent = true;
    work().then(
      (result) => {
        if (isCurrent) setOutcome({ result });
      },
      (error: unknown) => {
        if (isCurrent) setOutcome({ problem: noticeOf(error) });
      },
    );
    return () => {
      isCurrent = false;
    };
  }, inputs);
  return outcome;
}
