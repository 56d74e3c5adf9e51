import type { JSX } from "preact";
import { RERUN } from "../../../share/view.ts";
import { FileButton } from "../../components/file-button.tsx";
import { Link } from "../../components/links.tsx";
import { Cards } from "../../components/table-card.tsx";
import { Card } from "../../components/text.tsx";
import { capture, previousCapture } from "../../state/capture.ts";
import { compareWith } from "../../state/other-capture.ts";
import { viewWith, filter, navigate, view } from "../../state/view.ts";

/** The ways to begin a comparison. */
export function CompareSetup(): JSX.Element {
  const { times, instructions } = filter.value ?? {};
  const source = capture.value?.source;
  const earlier = previousCapture.value;
  const begin = (): void =>
    navigate(
      viewWith({
        before: { times, instructions },
        against: undefined,
        swapped: undefined,
        filter: { ...filter.value, times: undefined, instructions: undefined },
      }),
    );
  return (
    <Cards>
      <Card title="With another run">
        <div class="compare-way">
          {view.value.against && (
            <p class="waiting" role="status">
              This view compares with a capture that this browser does not have. Drop it here.
            </p>
          )}
          <p class="muted">
            Drop a second capture on this tab, with its binaries if it is of another build. Functions and
            lines are matched by name, and samples are scaled by their interval.
          </p>
          <div class="actions">
            <FileButton label="Choose the second capture" primary />
            {earlier && (
              <button onClick={() => void compareWith(earlier, true)}>
                Compare with {earlier.file.name}
              </button>
            )}
            {source && "demo" in source && (
              <Link class="button" to={viewWith({ against: RERUN, before: undefined })}>
                Compare with a later run of this demo
              </Link>
            )}
          </div>
        </div>
      </Card>
      <Card title="Between two times">
        <div class="compare-way">
          <p class="muted">
            Drag on the timeline to select the first range, and keep it. Then select the second.
          </p>
          <div class="actions">
            <button disabled={!times && !instructions} onClick={begin}>
              Keep the selection as Before
            </button>
          </div>
        </div>
      </Card>
    </Cards>
  );
}
