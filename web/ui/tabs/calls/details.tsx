// The panel that opens under the Calls tab's chart when the URL names a call or a function. Its left half lists
// every call of the function, and its right half explains why the selected call was slow.

import type { JSX } from "preact";
import type { CallRef } from "../../../analyses/common/call.ts";
import { Pending } from "../../components/pending.tsx";
import { EmptyState } from "../../components/text.tsx";
import { useQuery } from "../../state/query.ts";
import { navigate, view, viewWith } from "../../state/view.ts";
import { EveryCall } from "./every-call.tsx";
import type { Zoom } from "./geometry.ts";
import { SlowCallExplanation } from "./slow-call-explanation.tsx";

/** This fills the options of the query while it is switched off. */
const NO_CALL: CallRef = { tid: 0, position: 0, depth: 0 };

/** `extent` is the range of the axis that all threads of the chart cover. */
export function CallDetails({ extent }: { extent: Zoom }): JSX.Element {
  const { call, axis } = view.value;
  const explanation = useQuery("explain", { call: call ?? NO_CALL, axis }, !!call);
  const explainedCall = call && explanation?.call;
  const subject = explainedCall
    ? { name: explainedCall.function, binary: explainedCall.binary }
    : view.value.subject;
  const durations = useQuery("durationHistogram", { name: "", ...subject, axis }, !!subject);
  const placeholder = call ? (
    <Pending />
  ) : (
    <EmptyState title="Why was it slow?">Pick a call in the list, the scatter or the chart.</EmptyState>
  );
  return (
    <div class="call-details">
      {subject && durations ? (
        <EveryCall durations={durations} extent={extent} selected={call} />
      ) : (
        <Pending />
      )}
      {explainedCall ? <SlowCallExplanation explanation={explanation} /> : placeholder}
      <button
        class="quiet close"
        aria-label="Close the details"
        onClick={() => navigate(viewWith({ call: undefined, subject: undefined }))}
      >
        ×
      </button>
    </div>
  );
}
