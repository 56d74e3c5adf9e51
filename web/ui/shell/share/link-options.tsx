import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { bestOf } from "../../../analyses/common/insight.ts";
import { formatCount, formatList, plural } from "../../../base/format.ts";
import { LONGEST_SNAPSHOT, type Snapshot } from "../../../share/snapshot/format.ts";
import { makeSnapshot } from "../../../share/snapshot/make.ts";
import { detached, type Tab } from "../../../share/view.ts";
import { describeFilter } from "../../components/filter-conditions.ts";
import { callEngine } from "../../service/client.ts";
import { isBusy, type OpenCapture, selectionResult } from "../../state/capture.ts";
import { collectSnapshotParts } from "../../state/snapshot-parts.ts";
import { view } from "../../state/view.ts";
import { tabTitle } from "../../tabs/index.ts";
import { LinkField, linkTo, Problem, ShareOption, useWork } from "./share-option.tsx";

const lengthOf = (link?: string): string | undefined => link && plural(link.length, "character");

export function ViewLink({ info: { source, fingerprint } }: { info: OpenCapture }): JSX.Element {
  const isDemo = !!source && "demo" in source;
  const link = linkTo({ ...detached(view.value), ...(isDemo ? { source } : { fingerprint }) });
  const who = isDemo ? "It opens this demo." : "It opens for whoever has the same capture.";
  return (
    <ShareOption
      title="View link"
      size={lengthOf(link)}
      about={`This tab and selection, and none of the data. ${who}`}
    >
      <LinkField label="View link" link={link} />
    </ShareOption>
  );
}

export function HostedLink({ info: { source } }: { info: OpenCapture }): JSX.Element {
  const hosted = source && "url" in source ? source : undefined;
  const [url, setUrl] = useState(hosted?.url ?? "");
  const symbols = url === hosted?.url ? hosted.symbols : undefined;
  const link = url.trim()
    ? linkTo({ ...detached(view.value), source: { url: url.trim(), symbols } })
    : undefined;
  return (
    <ShareOption
      title="Hosted link"
      size={lengthOf(link)}
      about="This tab and selection, and the address of the capture or its bundle on a web server."
    >
      <div class="link-field">
        <input
          class="search grow"
          aria-label="Address of the capture or bundle"
          placeholder="Where you have put it, such as https://example.org/slow.sightline"
          value={url}
          spellcheck={false}
          onInput={(event) => setUrl(event.currentTarget.value)}
        />
      </div>
      {link && <LinkField label="Hosted link" link={link} />}
    </ShareOption>
  );
}

const PICTURES: Partial<Record<Tab, string>> = {
  calls: "the flame chart and the plots",
  memory: "the heat map and the histograms",
  sharing: "the drawings of the cache lines",
};

async function snapshotOf(
  info: OpenCapture,
  withSources: boolean,
): Promise<{ link: string; snapshot: Snapshot }> {
  const { tab, filter, sampled, axis, lineSize, search } = view.peek();
  const { summary, insights: first = [] } = selectionResult.peek() ?? {};
  const later = summary?.count
    ? await callEngine((engine) => engine.insights({ ...filter, sampled }, { axis, lineSize }))
    : [];
  const isDemo = !!info.source && "demo" in info.source;
  const scene = {
    title: info.title ?? info.name,
    about: [
      tabTitle(tab),
      isDemo && "Simulated",
      summary?.event ?? info.traceName,
      summary && `${formatCount(summary.count)} ${summary.unit}`,
      ...describeFilter(filter ?? {})
        .slice(0, 12)
        .map(({ label }) => label),
      search && `Search: ${search}`,
    ].filter((text): text is string => !!text),
    insights: bestOf(first, later),
    shown: await collectSnapshotParts(),
    withSources,
    omitted: [tab && PICTURES[tab], "the timeline and the other tabs"].filter((text) => text !== undefined),
  };
  const { text, snapshot } = await makeSnapshot(
    scene,
    LONGEST_SNAPSHOT + 1 - linkTo({ snapshot: "?" }).length,
  );
  return { link: linkTo({ snapshot: text }), snapshot };
}

function contentsOf({ insights, tables, flame, omitted }: Snapshot): string {
  const parts = [
    insights.length && plural(insights.length, "insight"),
    flame && `the flame graph (${plural(flame.nodes.length - 1, "frame")})`,
    ...tables.map(({ title, rows }) => `${title} (${plural(rows.length, "row")})`),
  ].filter((part): part is string => !!part);
  return `It holds ${formatList(parts, 5) || "only the title"}, and needs no capture. Left out: ${omitted.join("; ")}.`;
}

export function SnapshotLink({
  info,
  withSources,
}: {
  info: OpenCapture;
  withSources: boolean;
}): JSX.Element {
  const isReady = !isBusy.value && !!selectionResult.value?.isComplete;
  const { result, problem } = useWork(
    async () => (isReady ? snapshotOf(info, withSources) : undefined),
    [isReady, withSources],
  );
  return (
    <ShareOption
      title="Snapshot link"
      size={lengthOf(result?.link)}
      about={
        result
          ? contentsOf(result.snapshot)
          : "What this tab shows, with the insights, once they are worked out."
      }
    >
      <LinkField label="Snapshot link" link={result?.link} />
      <Problem notice={problem} />
    </ShareOption>
  );
}
