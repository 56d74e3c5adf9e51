import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import {
  type Change,
  type Comparison,
  difference,
  formatGrowth,
  isChanged,
  isNoise,
} from "../../../analyses/compare/change.ts";
import { formatCount } from "../../../base/format.ts";
import { stackOf } from "../../../engine/index.ts";
import { FlameGraph } from "../../components/flame/graph.tsx";
import { findStack, layOutFlame, frameName } from "../../components/flame/layout.ts";
import { searchMatcher } from "../../components/search.ts";
import { isDark } from "../../state/theme.ts";
import { viewWith, navigate, view } from "../../state/view.ts";

const [GROWN_HUE, SHRUNK_HUE] = [12, 212];

/** The more of a frame has come or gone, the stronger. Red and blue are told apart by nearly everyone. */
function colorOfChange(change: Change, dark: boolean): string | undefined {
  if (!isChanged(change)) return undefined;
  const strength = Math.sqrt(Math.abs(difference(change)) / Math.max(change.before, change.after));
  const hue = difference(change) > 0 ? GROWN_HUE : SHRUNK_HUE;
  return dark
    ? `hsl(${hue} ${15 + 55 * strength}% ${24 + 14 * strength}%)`
    : `hsl(${hue} 90% ${92 - 24 * strength}%)`;
}

/** The later run's stacks, coloured by how they have changed. */
export function ChangeFlame({
  flame: { tree, changes },
  unit,
}: Required<Pick<Comparison, "flame" | "unit">>): JSX.Element {
  const { search, focus: stack = [] } = view.value;
  const dark = isDark.value;
  const layout = useMemo(() => layOutFlame(tree), [tree]);
  const fills = useMemo(() => changes.map((change) => colorOfChange(change, dark)), [changes, dark]);
  const matched = useMemo(() => {
    const matches = searchMatcher(search);
    return matches && tree.functions.map(({ name }) => matches(name));
  }, [tree, search]);
  const [pointed, setPointed] = useState<number>();
  const focus = findStack(layout, stack);
  const cursor = pointed !== undefined && pointed < changes.length ? pointed : undefined;
  const change = changes[cursor ?? focus];
  const swatch = (before: number, after: number): JSX.Element => (
    <i style={{ background: colorOfChange({ before, after }, dark) ?? "var(--faded)" }} />
  );
  return (
    <>
      <p class="frame-details" role="status">
        <strong>{frameName(tree, cursor ?? focus)}</strong>
        <span>
          {formatCount(change.before)} {unit} before, {formatCount(change.after)} after ·{" "}
          {formatGrowth(change)}
          {isNoise(change) && " · within sampling noise"}
        </span>
      </p>
      <FlameGraph
        layout={layout}
        focus={focus}
        cursor={cursor}
        matched={matched}
        fills={fills}
        onCursor={setPointed}
        onFocus={(node) => navigate(viewWith({ focus: stackOf(tree, node) }))}
      />
      <p class="legend muted">
        <span>{swatch(0, 1)} More</span>
        <span>{swatch(1, 0)} Less</span>
        <span>{swatch(1, 1)} The same</span>
        <span class="grow hint">Width is {unit} after. Swap to see the stacks that are gone.</span>
      </p>
    </>
  );
}
