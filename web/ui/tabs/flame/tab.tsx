import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { formatCount, formatDuration, formatShare, plural } from "../../../base/format.ts";
import { type CallTree, stackOf } from "../../../engine/index.ts";
import { isClockEvent } from "../../../perf/event-names.ts";
import { frameColor } from "../../components/flame/draw.ts";
import { FlameGraph } from "../../components/flame/graph.tsx";
import {
  findStack,
  layOutFlame,
  type FlameLayout,
  matchedTotal,
  frameName,
} from "../../components/flame/layout.ts";
import { Link, viewOfCode } from "../../components/links.tsx";
import { searchMatcher } from "../../components/search.ts";
import { Empty } from "../../components/text.tsx";
import { SearchBox } from "../../components/toolbar.tsx";
import { callEngine } from "../../service/client.ts";
import type { ProgressiveResult } from "../../state/capture.ts";
import { reportError } from "../../state/notices.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { isDark } from "../../state/theme.ts";
import { viewWith, navigate, view } from "../../state/view.ts";

const MAX_IN_LEGEND = 6;

const unitOf = ({ isSampled }: CallTree): string => (isSampled ? "sample" : "instruction");

function formatWeight(tree: CallTree, weight: number): string {
  if (!tree.event) return plural(weight, unitOf(tree));
  return isClockEvent(tree.event) ? formatDuration(weight) : `${formatCount(weight)} ${tree.event}`;
}

function useInverted(tree: CallTree | undefined): CallTree | undefined {
  const [done, setDone] = useState<{ of: CallTree; inverted: CallTree }>();
  useEffect(() => {
    let isWanted = true;
    if (tree)
      callEngine((engine) => engine.invert(tree)).then(
        (inverted) => isWanted && setDone({ of: tree, inverted }),
        reportError,
      );
    return () => void (isWanted = false);
  }, [tree]);
  return done?.of === tree ? done?.inverted : undefined;
}

function FrameDetails({
  layout: { tree },
  node,
  inverted,
}: {
  layout: FlameLayout;
  node: number;
  inverted: boolean;
}): JSX.Element {
  const name = frameName(tree, node);
  const facts = [
    `${formatWeight(tree, tree.total[node])} (${formatShare(tree.total[node] / tree.total[0])})`,
    node > 0 &&
      !inverted &&
      `${tree.event ? formatWeight(tree, tree.self[node]) : formatCount(tree.self[node])} itself`,
    tree.calls[node] > 0 &&
      !inverted &&
      `${plural(tree.calls[node], "call")} of ${formatCount(tree.total[node] / tree.calls[node])} on average`,
    tree.inferred[node] === 1 && "inferred: the trace does not show it being called",
  ];
  return (
    <p class="frame-details" role="status">
      <strong>{node ? <Link to={viewOfCode({ function: name })}>{name}</Link> : "All threads"}</strong>
      {node > 0 && <span class="muted">{tree.functions[tree.function[node]].binary}</span>}
      <span>{facts.filter(Boolean).join(" · ")}</span>
    </p>
  );
}

function Legend({ tree }: { tree: CallTree }): JSX.Element {
  const binaries = useMemo(
    () =>
      new Map(tree.functions.filter(({ isPause }) => !isPause).map(({ image, binary }) => [image, binary])),
    [tree],
  );
  return (
    <p class="legend muted">
      {[...binaries].slice(0, MAX_IN_LEGEND).map(([image, name]) => (
        <span key={image}>
          <i style={{ background: frameColor(image, "", isDark.value) }} /> {name}
        </span>
      ))}
      {tree.inferred.includes(1) && (
        <span>
          <i class="inferred" /> Inferred frame
        </span>
      )}
      {tree.capped && <span>Stacks deeper than 1,024 frames are cut off.</span>}
      <span class="grow hint">Width is {tree.event ?? `${unitOf(tree)}s`}. Click a frame to zoom.</span>
    </p>
  );
}

/** While it `isTurning`, the tree is still the upright one, and is not shown. */
export function FlameExplorer({
  tree,
  inverted,
  isTurning,
}: {
  tree: CallTree;
  inverted: boolean;
  isTurning: boolean;
}): JSX.Element {
  const { search, focus: stack = [] } = view.value;
  const layout = useMemo(() => layOutFlame(tree), [tree]);
  const matched = useMemo(() => {
    const matches = searchMatcher(search);
    return matches && tree.functions.map(({ name }) => matches(name));
  }, [tree, search]);
  const [pointed, setPointed] = useState<{ layout: FlameLayout; node?: number }>();
  // Of several nodes with one stack of names, the URL leads to the widest, but a click stays on its own.
  const [clicked, setClicked] = useState<{ layout: FlameLayout; node: number }>();
  const isClicked = clicked?.layout === layout && stackOf(tree, clicked.node).join("\n") === stack.join("\n");
  const focus = isClicked ? clicked.node : findStack(layout, stack);
  const cursor = pointed?.layout === layout ? pointed.node : undefined;
  const found = matched && matchedTotal(layout, matched);

  useSnapshotPart(() => ({ tree, focus, end: layout.end[focus], inverted }));

  function onFocus(node: number): void {
    setClicked({ layout, node });
    navigate(viewWith({ focus: stackOf(tree, node) }));
  }
  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search functions" />
        <label class="check">
          <input
            type="checkbox"
            checked={inverted}
            disabled={!!view.value.snapshot}
            onChange={() => navigate(viewWith({ inverted: !inverted, focus: undefined }))}
          />{" "}
          Inverted
        </label>
        <button disabled={focus === 0} onClick={() => onFocus(0)}>
          Reset zoom
        </button>
        <span class="muted grow" role="status">
          {found !== undefined &&
            (found
              ? `Matches cover ${formatShare(found / tree.total[0])}: ${formatWeight(tree, found)}`
              : "No function matches")}
        </span>
      </div>
      {isTurning ? (
        <Empty title="Inverting…" />
      ) : (
        <>
          <FrameDetails layout={layout} node={cursor ?? focus} inverted={inverted} />
          <FlameGraph
            layout={layout}
            focus={focus}
            cursor={cursor}
            matched={matched}
            onCursor={(node) => node !== cursor && setPointed({ layout, node })}
            onFocus={onFocus}
          />
          <Legend tree={tree} />
        </>
      )}
    </>
  );
}

export function FlameTab({ result: { summary } }: { result: ProgressiveResult }): JSX.Element {
  const { inverted = false } = view.value;
  const turned = useInverted(inverted ? summary.tree : undefined);
  const tree = inverted ? (turned ?? summary.tree) : summary.tree;
  return tree?.total[0] ? (
    <FlameExplorer tree={tree} inverted={inverted} isTurning={inverted && !turned} />
  ) : (
    <Empty title="Joining the call stacks…" />
  );
}
