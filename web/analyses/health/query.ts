// The query behind the web page's Health tab and the command line's health report. It starts from the
// findings of a capture (a perf.data), which are its known problems, each with a fix. It adds how each CPU
// was set up, and where in the file the gaps lie, which are the parts of the trace that could not be decoded.
//
// Decoding only counts gaps, so a few pieces (the megabytes of trace that one worker decodes) are decoded
// again to locate the gaps. An `image` is the numeric ID of a mapped binary.

import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { GAP_KINDS, type GapKind } from "../../core/enums.ts";
import { SOUGHT } from "../../core/module.ts";
import { type Health, type QueryContext, type ResolvedFilter, summarize } from "../../engine/index.ts";
import { extent, type Finding } from "../../perf/finding.ts";
import { idIfKnown } from "../common/columns.ts";
import { twoPasses } from "../common/two-passes.ts";
import { describeTopology, type Topology } from "./topology.ts";

export interface GapLocation {
  kind: GapKind;
  /**
   * For missing or mismatched code, the binary's ID. For other gaps, the CoreSight trace ID, or 0 for none.
   */
  image: number;
  /** The name of that binary, or the trace ID as text. */
  subject?: string;
  /** The offset in the capture of the packet that shows the gap. */
  offset: number;
  cpu?: number;
}

export interface HealthReport extends Health {
  /** The first few gaps of each kind, in the order of the file. */
  gapLocations: GapLocation[];
  topology: Topology;
}

/**
 * The first piece with a gap of each finding is searched, and also this many of the first pieces with any
 * gap.
 */
const LEADING_PIECES = 3;
/** The search goes packet by packet, which is slow. */
const MAX_SEARCHED_PIECES = 32;

/** A finding's `gaps` names the kind of gap that the finding counts and, optionally, in which images. */
function isAboutGap({ gaps }: Finding, { kind, image }: Pick<GapLocation, "kind" | "image">): boolean {
  return gaps?.kind === kind && (gaps.images?.includes(image) ?? true);
}

function choosePiecesToSearch({ scanner }: QueryContext, findings: Finding[]): Set<number> {
  const piecesWithGaps = [...scanner.health.pieces]
    .map(([index, { gaps }]) => ({ index, gaps }))
    .filter(({ gaps }) => gaps.length)
    .sort((a, b) => a.index - b.index);
  // Findings about one binary can be many, so they come last, and are the first to exceed the limit.
  const gapFindings = findings
    .filter(({ gaps }) => gaps)
    .sort((a, b) => Number(a.image !== undefined) - Number(b.image !== undefined));

  const chosen = new Set<number>();
  for (const finding of gapFindings) {
    const first = piecesWithGaps.find(({ gaps }) => gaps.some((gap) => isAboutGap(finding, gap)));
    if (first) chosen.add(first.index);
  }
  for (const { index } of piecesWithGaps.slice(0, LEADING_PIECES)) chosen.add(index);
  return new Set([...chosen].slice(0, MAX_SEARCHED_PIECES));
}

function gapSubject({ symbols }: QueryContext, kind: GapKind, imageOrTraceId: number): string | undefined {
  if (kind === "missing-code" || kind === "code-mismatch") return symbols.binaryName(imageOrTraceId);
  return imageOrTraceId ? `trace ID 0x${imageOrTraceId.toString(16)}` : undefined;
}

async function locateGaps(
  context: QueryContext,
  pieces: Set<number>,
  control: Control,
): Promise<GapLocation[]> {
  // The decoder takes the kind of search as the index of its name in SOUGHT. A search for gaps ignores the
  // other fields.
  const locations = { sought: SOUGHT.indexOf("gaps"), span: 0, cpu: -1, value: 0 };
  const found: GapLocation[] = [];
  for await (const { result } of context.scanner.scan({ filter: {}, pieces, locations }, control)) {
    const { gap, image, offset, cpu } = result.locations;
    for (let row = 0; row < image.length; row++) {
      const kind = GAP_KINDS[gap[row]];
      found.push({
        kind,
        image: image[row],
        subject: gapSubject(context, kind, image[row]),
        // `trace.base` is 0, unless the trace was decompressed and is shown as if it followed the file.
        offset: context.trace.base + offset[row],
        cpu: idIfKnown(cpu[row]),
      });
    }
  }
  return found.sort((a, b) => a.offset - b.offset);
}

/**
 * Whether the findings are incomplete until the whole capture has been decoded and counted by function.
 * `account`, which says what became of each byte of the trace, exists only after decoding.
 */
function needsSummary(context: QueryContext): boolean {
  const { account, findings } = context.health();
  const isTraceDecoded = account !== undefined && context.scanner.pieces.length > 0;
  // A finding about a binary that has no gaps to count is measured by the samples in that binary.
  const needsSampleCounts = findings.some(({ image, gaps }) => image !== undefined && !gaps);
  return !isTraceDecoded || needsSampleCounts;
}

/** The report is always of the whole capture, whatever the filter. */
export async function healthReport(
  context: QueryContext,
  _filter: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<HealthReport> {
  const [summaryPass, gapsPass] = twoPasses(control);
  const summary = needsSummary(context) ? await summarize(context, /* filter= */ {}, summaryPass) : undefined;
  // A finding about a binary is measured in samples. Instruction trace (`exactCounts`) has no samples.
  const sampledFunctions = summary && !summary.has.exactCounts ? summary.functions : [];
  const health = context.health();
  const gaps = await locateGaps(context, choosePiecesToSearch(context, health.findings), gapsPass);

  const findings = health.findings.map((finding) => {
    const sampleCounts = sampledFunctions
      .filter(({ image }) => image === finding.image)
      .map(({ count }) => count);
    return {
      ...finding,
      offset: finding.offset ?? gaps.find((gap) => isAboutGap(finding, gap))?.offset,
      // The extent says how much of the capture a finding affects.
      extent: sampleCounts.length ? extent(sum(sampleCounts), "sample") : finding.extent,
    };
  });
  return { ...health, findings, gapLocations: gaps, topology: describeTopology(context.recording) };
}
