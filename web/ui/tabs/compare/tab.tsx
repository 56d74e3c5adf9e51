import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { type Compared as Key, whyNotBy } from "../../../analyses/compare/change.ts";
import { type Filter, shownSource } from "../../../engine/index.ts";
import { encodeView, RERUN } from "../../../share/view.ts";
import { describeFilter } from "../../components/filter-conditions.ts";
import { Pending } from "../../components/pending.tsx";
import { Empty, Prose } from "../../components/text.tsx";
import { SearchBox } from "../../components/toolbar.tsx";
import { callEngine } from "../../service/client.ts";
import type { CaptureSelection, ComparisonResult } from "../../service/page-service.ts";
import { capture, completeWholeResult } from "../../state/capture.ts";
import { jobs, retryCount, runJob, stopJob } from "../../state/jobs.ts";
import { type Notice, noticeOf } from "../../state/notices.ts";
import { otherCapture } from "../../state/other-capture.ts";
import { filter, navigate, view, viewWith } from "../../state/view.ts";
import { ComparisonView } from "./result.tsx";
import { CompareSetup } from "./setup.tsx";

const TITLES: [Key, string][] = [
  ["function", "Functions"],
  ["source", "Source lines"],
  ["level", "Memory levels"],
  ["binary", "Binaries"],
  ["stack", "Flame graph"],
];

type Named = CaptureSelection & { name: string };

const hasRange = (within?: Filter): boolean => !!(within?.times ?? within?.instructions);
const rangeName = ({ times, instructions }: Filter = {}): string =>
  describeFilter({ times, instructions })
    .map(({ label }) => label)
    .join(", ");

/** Before and after. */
function sidesOf(): [Named, Named] | undefined {
  const { before, against, swapped, sampled } = view.value;
  const own = { ...filter.value, sampled };
  const open = capture.value?.title ?? capture.value?.name ?? "";
  const withRange = (name: string): string => [name, rangeName(own)].filter(Boolean).join(", ");
  const sides: [Named, Named] | undefined = otherCapture.value
    ? [
        { filter: own, name: withRange(open) },
        {
          filter: own,
          isOther: true,
          name: withRange(against === RERUN ? "A later run" : otherCapture.value.name),
        },
      ]
    : before && [
        { filter: { ...own, times: undefined, instructions: undefined, ...before }, name: rangeName(before) },
        { filter: own, name: rangeName(own) || "not selected yet" },
      ];
  return swapped && sides ? [sides[1], sides[0]] : sides;
}

function useComparison(
  sides: [CaptureSelection, CaptureSelection] | undefined,
  by: Key,
  normalize?: boolean,
): { result?: ComparisonResult; problem?: Notice } {
  const [outcome, setOutcome] = useState<{ result?: ComparisonResult; problem?: Notice }>({});
  const key = sides?.map((side) => `${side.isOther} ${encodeView({ filter: side.filter })}`).join();
  const [pass, second] = [completeWholeResult.value, otherCapture.value];
  useEffect(() => {
    if (!sides || !pass) return setOutcome({});
    void runJob("compare", "Comparing", async ({ isCurrent, onProgress, onAbandoned: ifAbandoned }) => {
      ifAbandoned(() => setOutcome({}));
      const next = await callEngine((engine) => engine.compare(sides, { by, normalize }, onProgress)).then(
        (result) => ({ result }),
        (error: unknown) => ({ problem: noticeOf(error) }),
      );
      if (isCurrent()) setOutcome(next);
    });
    return () => stopJob("compare");
  }, [key, by, normalize, pass, second, retryCount.value]);
  return outcome;
}

function Controls({ keys, by }: { keys: [Key, string][]; by: Key }): JSX.Element {
  const { normalize } = view.value;
  return (
    <>
      <div class="segmented" role="group" aria-label="Compare by">
        {keys.map(([key, title]) => (
          <button
            key={key}
            aria-pressed={key === by}
            onClick={() => navigate(viewWith({ by: key, search: undefined, sort: undefined }))}
          >
            {title}
          </button>
        ))}
      </div>
      <SearchBox label="Search the changes" />
      <label class="check grow" title="Scales Before to the total of After, so that shares are compared">
        <input
          type="checkbox"
          checked={!!normalize}
          onChange={() => navigate(viewWith({ normalize: !normalize }))}
        />{" "}
        Normalize
      </label>
    </>
  );
}

export function CompareTab(): JSX.Element {
  const { by: wanted, normalize, swapped, sampled } = view.value;
  const source = capture.value && shownSource(capture.value, sampled);
  const keys = TITLES.filter(([key]) => source && !whyNotBy(source, key));
  const [by] = keys.find(([key]) => key === wanted) ?? keys[0];
  const sides = sidesOf();
  const isComplete = !!otherCapture.value || hasRange(filter.value);
  const { result, problem } = useComparison(isComplete ? sides : undefined, by, normalize);
  if (!sides) return jobs.value.some(({ channel }) => channel === "other") ? <Pending /> : <CompareSetup />;
  const stop = {
    against: undefined,
    before: undefined,
    swapped: undefined,
    search: undefined,
    focus: undefined,
  };
  return (
    <>
      <div class="toolbar ruled sides" role="group" aria-label="What is compared">
        {sides.map(({ name }, n) => (
          <span key={n} class="side" title={name}>
            <span class="muted">{n ? "After" : "Before"}</span> <strong>{name}</strong>
          </span>
        ))}
        <button onClick={() => navigate(viewWith({ swapped: !swapped }))}>Swap</button>
        <span class="grow" />
        <button class="quiet" onClick={() => navigate(viewWith(stop))}>
          Stop comparing
        </button>
      </div>
      {!isComplete ? (
        <Empty title="Now select the second range.">Drag on the timeline.</Empty>
      ) : problem ? (
        <div role="alert">
          <Empty title={problem.message}>
            <Prose text={problem.fix ?? ""} />
          </Empty>
        </div>
      ) : result ? (
        <ComparisonView comparison={result} controls={<Controls keys={keys} by={by} />} />
      ) : (
        <Pending />
      )}
    </>
  );
}
