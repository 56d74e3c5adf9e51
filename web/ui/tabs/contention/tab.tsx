import type { JSX } from "preact";
import { budgetNotes } from "../../../analyses/memory/columns.ts";
import { plural } from "../../../base/format.ts";
import { LineCard } from "./line-card.tsx";
import { useGrowingCount } from "../../components/deferred.tsx";
import { Notes, Pending } from "../../components/pending.tsx";
import { Cards } from "../../components/table-card.tsx";
import { Empty } from "../../components/text.tsx";
import { useQuery } from "../../state/query.ts";
import { viewWith, navigate, view } from "../../state/view.ts";

/** Of each line. A hot one can have 100,000 pairs of thread and instruction. */
const MAX_ACCESSES = 500;

export function ContentionTab(): JSX.Element {
  const { lineSize = 64, at } = view.value;
  const result = useQuery("sharing", { lineSize, maxAccesses: MAX_ACCESSES });
  const drawn = useGrowingCount(result?.lines.length ?? 0);
  if (!result) return <Pending />;
  const { lines, contended } = result;
  return (
    <>
      <div class="toolbar ruled">
        <div class="segmented" role="group" aria-label="Size of a cache line">
          {[64, 128].map((size) => (
            <button
              key={size}
              aria-pressed={size === lineSize}
              onClick={() => navigate(viewWith({ lineSize: size, at: undefined }))}
            >
              {size}-byte lines
            </button>
          ))}
        </div>
        <span class="muted grow">
          {plural(contended, "contended line")}
          {lines.length < contended && `, of which these are the ${lines.length} costliest`}
        </span>
        <span class="key muted">
          <i class="read" /> Read <i class="written" /> Written <i class="read written" /> Both
        </span>
      </div>
      <Notes notes={budgetNotes("cache lines", result.error)} />
      {lines.length ? (
        <Cards>
          {lines.slice(0, drawn).map((line) => (
            <LineCard
              key={`${line.pid} ${line.line}`}
              line={line}
              lineSize={result.lineSize}
              execution={result.execution}
              isMarked={line.line === at}
            />
          ))}
        </Cards>
      ) : (
        <Empty title="No cache line is contended in this selection.">
          A line is contended when several threads use it and at least one writes. A filter on one thread, or
          on loads, hides that.
        </Empty>
      )}
    </>
  );
}
