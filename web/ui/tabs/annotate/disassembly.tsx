import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { AnnotatedInstruction } from "../../../analyses/annotate/query.ts";
import { ADDRESS, ASM, SOURCE } from "../../../analyses/common/code-columns.ts";
import { cellText, type Column } from "../../../analyses/common/columns.ts";
import { formatHex } from "../../../base/format.ts";
import { weightOf } from "../../../engine/index.ts";
import { Link, viewOfCode } from "../../components/links.tsx";
import { useSize } from "../../components/size.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { viewWith } from "../../state/view.ts";
import { type Arrow, arrowsOf, LANES } from "./arrows.ts";
import { heatStyle } from "./heat.ts";

/** As in annotate.css. */
const [ROW_PX, LANE_PX] = [22, 6];
const GUTTER_PX = LANES * LANE_PX + 8;
const SPARE_ROWS = 60;

interface Props {
  instructions: AnnotatedInstruction[];
  counts: Column<AnnotatedInstruction>[];
  selected: number;
  onSelect: (row: number) => void;
}

function Arrows({
  arrows,
  first,
  count,
  selected,
}: {
  arrows: Arrow[];
  first: number;
  count: number;
  selected: number;
}): JSX.Element {
  const y = (row: number): number => (Math.max(-1, Math.min(row - first, count)) + 0.5) * ROW_PX;
  return (
    <svg class="arrows" width={GUTTER_PX} height={count * ROW_PX} aria-hidden="true">
      {arrows.map(({ from, to, lane }) => (
        <path
          key={from}
          class={from === selected || to === selected ? "active" : undefined}
          d={`M${GUTTER_PX} ${y(from)}H${GUTTER_PX - 10 - lane * LANE_PX}V${y(to)}H${GUTTER_PX - 1}m-4 -3l4 3l-4 3`}
        />
      ))}
    </svg>
  );
}

function Assembly({
  instruction: { asm = "", target, callee, exit },
}: {
  instruction: AnnotatedInstruction;
}): JSX.Element {
  const at = target === undefined ? -1 : asm.indexOf(formatHex(target) + " <");
  if (at < 0) return <>{asm}</>;
  const to = callee
    ? viewOfCode({ function: callee, address: exit === "call" ? undefined : target })
    : viewWith({ at: target });
  return (
    <>
      {asm.slice(0, at)}
      <Link to={to}>{callee ?? formatHex(target ?? 0n)}</Link>
    </>
  );
}

/** Only trace can say that a direction never ran. */
function OneWay({ instruction }: { instruction: AnnotatedInstruction }): JSX.Element | null {
  const { conditional, count, sums, taken } = instruction;
  if (!conditional || sums || !count || (taken && taken < count)) return null;
  return <span class="one-way">{taken ? "always taken" : "never taken"}</span>;
}

/** Only the rows near the view are drawn, because a function can have thousands. */
export function Disassembly({ instructions, counts, selected, onSelect }: Props): JSX.Element {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [top, setTop] = useState(0);
  const rows = useMemo(() => new Map(instructions.map(({ address }, row) => [address, row])), [instructions]);
  const hottest = useMemo(
    () => instructions.reduce((most, each) => Math.max(most, weightOf(each)), 0),
    [instructions],
  );
  const first = Math.max(0, (Math.floor(top / ROW_PX / SPARE_ROWS) - 1) * SPARE_ROWS);
  const shown = instructions.slice(first, first + Math.ceil(height / ROW_PX) + 3 * SPARE_ROWS);
  const arrows = useMemo(
    () => arrowsOf(instructions, rows, first, first + shown.length),
    [instructions, rows, first, shown.length],
  );
  const line = SOURCE.value(instructions[selected]);
  useSnapshotPart<AnnotatedInstruction>(() => ({
    title: `Instructions of ${instructions[0].function}`,
    columns: [...counts, ADDRESS, ASM, SOURCE],
    rows: instructions,
    weight: weightOf,
  }));

  useLayoutEffect(() => {
    const [element, y] = [scroller.current, selected * ROW_PX];
    if (element && height && (y < element.scrollTop || y + 2 * ROW_PX > element.scrollTop + height))
      element.scrollTop = y - height / 2;
  }, [selected, height]);

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    onSelect(Math.max(0, Math.min(selected + step, instructions.length - 1)));
  }

  return (
    <div
      ref={scroller}
      class="pane disassembly"
      tabIndex={0}
      role="region"
      aria-label="Instructions"
      onScroll={(event) => setTop(event.currentTarget.scrollTop)}
      onKeyDown={onKeyDown}
    >
      <div
        style={{
          "--digits": instructions[instructions.length - 1].address.toString(16).length,
          paddingTop: `${first * ROW_PX}px`,
          height: `${(instructions.length + 1) * ROW_PX}px`,
        }}
      >
        <table aria-label="Disassembly" aria-rowcount={instructions.length + 1}>
          <thead>
            <tr>
              {counts.map(({ key, title, about }) => (
                <th key={key} scope="col" class="count" title={about}>
                  {title}
                </th>
              ))}
              <th scope="col" class="text address">
                Address
              </th>
              <th scope="col" class="text">
                Instruction
              </th>
              <th scope="col" class="text place">
                Source
              </th>
            </tr>
          </thead>
          <tbody>
            {shown.map((each, n) => {
              const marks = [
                each.block && "starts-block",
                first + n === selected && "selected",
                line && SOURCE.value(each) === line && "same-line",
                !each.count && "cold",
              ];
              return (
                <tr
                  key={first + n}
                  aria-rowindex={first + n + 2}
                  aria-current={first + n === selected || undefined}
                  class={marks.filter(Boolean).join(" ")}
                  onClick={({ target }) => target instanceof HTMLAnchorElement || onSelect(first + n)}
                >
                  {counts.map((column, at) => (
                    <td key={column.key} style={at === 0 ? heatStyle(weightOf(each), hottest) : undefined}>
                      {column.value(each) ? cellText(column, each) : ""}
                    </td>
                  ))}
                  <td class="text code address">
                    {each.address.toString(16)}
                    {n === 0 && (
                      <Arrows arrows={arrows} first={first} count={shown.length} selected={selected} />
                    )}
                  </td>
                  <td class="text code" title={each.asm}>
                    <Assembly instruction={each} />
                    <OneWay instruction={each} />
                  </td>
                  <td
                    class={each.frames.length > 1 ? "text place inlined" : "text place"}
                    title={each.frames[0]?.inlined && `Inlined: ${each.frames[0].inlined}`}
                  >
                    {cellText(SOURCE, each)}
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </div>
  );
}
