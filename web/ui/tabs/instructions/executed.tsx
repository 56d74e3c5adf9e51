import type { JSX } from "preact";
import { Fragment } from "preact";
import { EXECUTED_COLUMNS } from "../../../analyses/calls/columns.ts";
import type { Executed, Listing } from "../../../analyses/calls/listing.ts";
import { SOURCE } from "../../../analyses/common/code-columns.ts";
import { cellText } from "../../../analyses/common/columns.ts";
import { formatCount } from "../../../base/format.ts";
import { formatInterpolated } from "../../components/call-text.ts";
import { Link, viewOfCode } from "../../components/links.tsx";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";

/** As in annotate.css. */
export const ROW_PX = 22;
const [INDENT_PX, MAX_INDENTS] = [8, 6];

const SHARED_KEYS = ["position", "pause", "address", "asm", "taken", "function", "source"];

const heightOf = (rows: Executed[]): number =>
  ROW_PX * (rows.length + rows.filter(({ pause }) => pause).length);

/** The rows that fit, with the present one in the middle unless the thread begins or ends too near. */
function fitting({ rows, position }: Listing, height: number): Executed[] {
  let first = rows.findIndex((row) => row.position === position);
  let end = first + 1;
  for (let hasGrown = true; hasGrown;) {
    const fits = (from: number, until: number): boolean =>
      from >= 0 && until <= rows.length && heightOf(rows.slice(from, until)) + ROW_PX <= height;
    const before = end - first;
    if (fits(first - 1, end)) first--;
    if (fits(first, end + 1)) end++;
    hasGrown = end - first > before;
  }
  return rows.slice(first, end);
}

export function ExecutedTable({
  listing,
  height,
  onSelect,
}: {
  listing: Listing;
  height: number;
  onSelect: (position: number) => void;
}): JSX.Element {
  const rows = fitting(listing, height);
  useSnapshotPart(() => ({
    title: "Executed instructions",
    columns: EXECUTED_COLUMNS.filter(({ key }) => SHARED_KEYS.includes(key)),
    rows,
    notes: [`The stack: ${listing.stack.map((call) => call.function).join(" > ")}`],
  }));
  const least = Math.min(...rows.map(({ depth }) => depth));
  return (
    <table
      aria-label="Executed instructions"
      style={{
        "--digits": Math.max(...rows.map(({ address }) => address.toString(16).length)),
        "--count": formatCount(listing.thread.instructions).length,
      }}
    >
      <thead>
        <tr>
          <th scope="col" class="position">
            No.
          </th>
          <th scope="col" class="text function">
            Function
          </th>
          <th scope="col" class="text at">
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
        {rows.map((row, n) => {
          const isCurrent = row.position === listing.position;
          const entersFunction = rows[n - 1]?.function !== row.function || rows[n - 1].depth !== row.depth;
          return (
            <Fragment key={row.position}>
              {row.pause && (
                <tr class="pause">
                  <td colSpan={5}>
                    {row.pause}
                    {!!row.pauseLength && `, ${formatInterpolated(listing.axis, row.pauseLength)}`}
                  </td>
                </tr>
              )}
              <tr
                aria-current={isCurrent || undefined}
                class={[isCurrent && "selected", entersFunction && "starts-block"].filter(Boolean).join(" ")}
                onClick={({ target }) => target instanceof HTMLAnchorElement || onSelect(row.position)}
              >
                <td class="muted">{formatCount(row.position + 1)}</td>
                <td
                  class="text"
                  title={row.function}
                  style={{ paddingLeft: `${6 + Math.min(row.depth - least, MAX_INDENTS) * INDENT_PX}px` }}
                >
                  {entersFunction || isCurrent ? (
                    <Link to={viewOfCode(row)}>{row.function}</Link>
                  ) : (
                    <span class="muted">{row.function}</span>
                  )}
                </td>
                <td class="text code muted">{row.address.toString(16)}</td>
                <td class="text code" title={row.asm}>
                  {row.callee ? row.asm?.replace(/0x\w+ <(.*)>$/, "$1") : row.asm?.replace(/ <.*>$/, "")}
                  {row.taken !== undefined && (
                    <span class="direction">{row.taken ? "taken" : "not taken"}</span>
                  )}
                </td>
                <td class="text place">{cellText(SOURCE, row)}</td>
              </tr>
            </Fragment>
          );
        })}
      </tbody>
    </table>
  );
}
