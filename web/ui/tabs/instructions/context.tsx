import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import { formatTime } from "../../../base/format.ts";
import { isPause } from "../../../core/enums.ts";
import { UNSEEN } from "../../components/call-text.ts";
import { FileButton } from "../../components/file-button.tsx";
import { Link, viewOfCall } from "../../components/links.tsx";
import { Notes } from "../../components/pending.tsx";

export function SourceAround({ listing: { source, problem } }: { listing: Listing }): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const [element, row] = [pane.current, pane.current?.querySelector(".selected")?.getBoundingClientRect()];
    const box = element?.getBoundingClientRect();
    if (element && box && row) element.scrollTop += row.top - box.top - box.height / 2;
  }, [source?.file, source?.line]);
  return (
    <div ref={pane} class="pane source" tabIndex={0} role="region" aria-label="Source">
      {!source?.line && <Notes notes={[problem ?? "The compiler gives this instruction no line."]} />}
      {!!source?.line && !source.lines.length && (
        <p class="card-foot">
          <span class="grow muted">Drop the folder of its sources to see {source.file}.</span>
          <FileButton label="Add sources" folder />
        </p>
      )}
      {!!source?.lines.length && (
        <table aria-label={source.file}>
          <caption>{source.file}</caption>
          <tbody>
            {source.lines.map((text, n) => {
              const isCurrent = source.firstLine + n === source.line;
              return (
                <tr key={n} aria-current={isCurrent || undefined} class={isCurrent ? "selected" : undefined}>
                  <th scope="row" class="number">
                    {source.firstLine + n}
                  </th>
                  <td class="text code">{text}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      )}
    </div>
  );
}

export function Stack({ listing: { stack, rows, position, cpu } }: { listing: Listing }): JSX.Element {
  const here = rows.find((row) => row.position === position);
  return (
    <section class="stack" aria-label="Stack" tabIndex={0}>
      <p class="muted small">
        <strong>Stack</strong> on CPU {cpu}
        {here?.time !== undefined && ` at ~${formatTime(here.time)} s`}
      </p>
      <ol>
        {here?.frames.map(
          ({ inlined }) =>
            inlined && (
              <li key={inlined} class="muted">
                {inlined} (inlined)
              </li>
            ),
        )}
        {stack.toReversed().map((call) => {
          const isInferred = call.unseen === "start" || call.unseen === "both";
          return (
            <li
              key={call.depth}
              class={isInferred ? "inferred" : undefined}
              title={call.unseen && UNSEEN[call.unseen]}
            >
              {isPause(call.id) ? call.function : <Link to={viewOfCall(call)}>{call.function}</Link>}{" "}
              <span class="muted">
                {call.binary}
                {isInferred && ", inferred"}
              </span>
            </li>
          );
        })}
      </ol>
    </section>
  );
}
