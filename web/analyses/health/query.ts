/** The health of the whole capture, with where its gaps are. */
import { sum } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import { GAP_KINDS, type GapKind } from "../../core/enums.ts";
import { SOUGHT } from "../../core/module.ts";
import { type Health, type QueryContext, type ResolvedFilter, summarize } from "../../engine/index.ts";
import { extent, type Finding } from "../../perf/finding.ts";
import { type Topology, topologyOf } from "./topology.ts";

export interface GapLocation {
  kind: GapKind;
  image: number;
  /** The binary, or the trace ID. */
  subject?: string;
  /** Of the packet that shows it. */
  offset: number;
  cpu?: number;
}

export interface HealthReport extends Health {
  /** The first few of each kind. */
  places: GapLocation[];
  topology: Topology;
}

/** So many are decoded again, packet by packet. */
const [FEW_PIECES, MAX_PIECES] = [3, 32];

const matches = ({ gaps }: Finding, { kind, image }: Pick<GapLocation, "kind" | "image">): boolean =>
  gaps?.kind === kind && gaps.images?.includes(image) !== false;

/** The first piece of each finding, and a few more. */
function piecesWithGaps({ scanner }: QueryContext, findings: Finding[]): Set<number> {
  const all = [...scanner.health.pieces].filter(([, { gaps }]) => gaps.length).sort(([a], [b]) => a - b);
  const firsts = findings
    .filter(({ gaps }) => gaps)
    .sort((a, b) => Number(a.image !== undefined) - Number(b.image !== undefined))
    .flatMap((finding) => all.find(([, { gaps }]) => gaps.some((gap) => matches(finding, gap)))?.[0] ?? []);
  return new Set(
    [...new Set([...firsts, ...all.slice(0, FEW_PIECES).map(([index]) => index)])].slice(0, MAX_PIECES),
  );
}

async function findGaps(
  context: QueryContext,
  pieces: Set<number>,
  control: Control,
): Promise<GapLocation[]> {
  const ask = {
    filter: {},
    pieces,
    locations: { sought: SOUGHT.indexOf("gaps"), span: 0, cpu: -1, value: 0 },
  };
  const found: GapLocation[] = [];
  for await (const { result } of context.scanner.scan(ask, control)) {
    const { gap, image: images, offset, cpu } = result.locations;
    images.forEach((image, row) => {
      const kind = GAP_KINDS[gap[row]];
      const isCode = kind === "missing-code" || kind === "code-mismatch";
      const subject = isCode
        ? context.symbols.binaryName(image)
        : image
          ? `trace ID 0x${image.toString(16)}`
          : undefined;
      found.push({
        kind,
        image,
        subject,
        offset: context.trace.base + offset[row],
        cpu: cpu[row] < 0 ? undefined : cpu[row],
      });
    });
  }
  return found.sort((a, b) => a.offset - b.offset);
}

export async function healthReport(
  context: QueryContext,
  _: ResolvedFilter,
  _options: object,
  control: Control,
): Promise<HealthReport> {
  const hasUncounted = ({ findings }: Health): boolean =>
    findings.some(({ image, gaps }) => image !== undefined && !gaps);
  const before = context.health();
  const needsPass = !before.account || hasUncounted(before) || !context.scanner.pieces.length;
  const summary = needsPass ? await summarize(context, {}, passOf(control, 0, 2)) : undefined;
  const health = context.health();
  const places = await findGaps(context, piecesWithGaps(context, health.findings), passOf(control, 1, 2));

  const findings = health.findings.map((finding) => {
    const own =
      summary?.unit === "samples" ? summary.functions.filter(({ image }) => image === finding.image) : [];
    return {
      ...finding,
      offset: finding.offset ?? places.find((place) => matches(finding, place))?.offset,
      extent: own.length ? extent(sum(own.map(({ count }) => count)), "sample") : finding.extent,
    };
  });
  return { ...health, findings, places, topology: topologyOf(context.recording) };
}
