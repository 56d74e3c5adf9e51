import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { type AggregateRequest, isEtm, type PieceResult, type Request } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import { type ResolvedFilter, selectsAll, toSelection } from "../filters/filter.ts";
import { HealthLog, type TraceHealth } from "./health-log.ts";
import { type Cached, type Header, PieceIndex } from "./piece-index.ts";
import { minShiftOf, type Piece } from "./plan.ts";
import { type Pool, WorkerLost } from "./pool.ts";
import { GUESS, spanColumns } from "./setup.ts";

/** What a query wants of each piece, besides the profile. */
export interface ScanRequest extends Partial<
  Pick<
    Request,
    "timeline" | "stacks" | "ranges" | "namesRanges" | "samples" | "listsSpeculative" | "locations"
  >
> {
  filter: ResolvedFilter;
  aggregates?: Partial<AggregateRequest>;
  /** The execution latency that a sample needs to be listed. It is asked for each piece. */
  minListed?: () => number;
  replay?: (piece: number) => Request["replay"];
  /** Only these pieces, which an earlier scan has visited. */
  pieces?: ReadonlySet<number>;
  /** For a forecast: only the last of each so many pieces, of which nothing is checked or kept. */
  every?: number;
  /** The pieces whose results are at hand come first. */
  inAnyOrder?: boolean;
}

export interface Visit {
  piece: Piece;
  result: PieceResult;
  /** False for a piece outside the filter, which is visited only to follow the call stacks through it. */
  counted: boolean;
  /** Whether another follows that needs no decoding, or none. Only with `inAnyOrder`. */
  nextIsAtHand: boolean;
}

/** What is kept of each piece that has been decoded. */
export interface PieceNotes {
  health: Map<number, TraceHealth>;
  headers: Map<number, Header>;
  /** How far an SPE record of the piece before reaches into it. */
  skips: Map<number, number>;
}

const NO_AGGREGATES: AggregateRequest = {
  names: [],
  lineBits: 6,
  pageBits: 12,
  blockBits: 0,
  watchedLines: [],
  heatRows: [],
  heatColumns: [],
};

const MAX_DETAILS_AHEAD = 4;

interface Step {
  piece: Piece;
  counted: boolean;
  /** Whether the filter lets all of the piece through. */
  whole: boolean;
  position: number;
}

interface Started extends Step {
  request: Request;
  guessed: boolean;
  result: Promise<PieceResult>;
}

/** Visits the pieces in order, while the workers decode ahead. */
export class Scanner {
  readonly health: HealthLog;
  /** The pieces on which workers broke down. One that was never decoded is a gap for good. */
  readonly lost = new Map<number, { error: WorkerLost; isGap: boolean }>();
  private readonly index: PieceIndex;

  constructor(
    private readonly recording: Recording,
    readonly pieces: readonly Piece[],
    private readonly pool: Pool,
    private readonly forceOpenCsd: boolean,
    readonly pieceNotes: PieceNotes = { health: new Map(), headers: new Map(), skips: new Map() },
  ) {
    this.health = new HealthLog(pieceNotes.health);
    this.index = new PieceIndex(pieceNotes.headers);
  }

  async *scan(ask: ScanRequest, control: Control): AsyncGenerator<Visit> {
    // Positions are known only once every piece has been counted.
    if (ask.filter.instructions && this.index.size < this.pieces.length) {
      for await (const visit of this.scan({ filter: {} }, control)) void visit;
    }
    const all = this.select(ask);
    const total = sum(all.map(({ piece }) => piece.size));
    const comesFirst = (step: Step): boolean => !!ask.inAnyOrder && !!this.cached(step, ask);
    const steps = all.filter((step) => !comesFirst(step));
    const ahead: Started[] = [];
    // Details are as large as their pieces, and mostly wait for whoever takes them.
    const maxAhead =
      ask.samples || ask.ranges ? Math.min(this.pool.size, MAX_DETAILS_AHEAD) : 2 * this.pool.size;
    const jobs = new Set<AbortController>();
    const stop = (): void => jobs.forEach((job) => job.abort(control.signal?.reason));
    const run = (piece: Piece, request: Request): Promise<PieceResult> => {
      const job = new AbortController();
      jobs.add(job);
      const result = this.decode(piece, request, ask, job.signal);
      const forget = (): void => void jobs.delete(job);
      result.then(forget, forget);
      return result;
    };

    control.signal?.addEventListener("abort", stop);
    const first = all.filter(comesFirst).map((step) => this.start(step, ask, run));
    try {
      for (let next = 0, done = 0; ;) {
        control.signal?.throwIfAborted();
        while (next < steps.length && ahead.length <= maxAhead)
          ahead.push(this.start(steps[next++], ask, run));
        const step = first.shift() ?? ahead.shift();
        if (!step) return;
        let result = await step.result;
        if (step.guessed && !this.guessHolds(step.piece, result))
          result = await run(step.piece, step.request);
        control.signal?.throwIfAborted();
        this.learn(step, ask, result);
        const nextIsAtHand = !!ask.inAnyOrder && (first.length > 0 || steps.length === 0);
        yield { piece: step.piece, result, counted: step.counted, nextIsAtHand };
        control.onProgress?.((done += step.piece.size) / total);
      }
    } finally {
      control.signal?.removeEventListener("abort", stop);
      stop();
    }
  }

  /** Forgets what was decoded with any of these images. */
  invalidate(images: ReadonlySet<number>): void {
    for (const piece of this.health.invalidate(images)) this.index.forget(piece);
  }

  private async decode(
    piece: Piece,
    request: Request,
    ask: ScanRequest,
    signal: AbortSignal,
  ): Promise<PieceResult> {
    const skip = this.pieceNotes.skips.get(piece.index) ?? GUESS;
    const run = (spans: Piece["spans"]): Promise<PieceResult> =>
      this.pool.run({ spans: spanColumns(this.recording, { spans }, skip), request }, signal, isSummary(ask));
    try {
      if (!this.lost.get(piece.index)?.isGap) return await run(piece.spans);
    } catch (error) {
      // A query that comes back for a piece counts on what it has seen there.
      if (!(error instanceof WorkerLost) || ask.pieces) throw error;
      if (ask.every) return run([]);
      this.lost.set(piece.index, { error, isGap: !this.index.headers.has(piece.index) });
    }
    return run([]);
  }

  private select({ filter, stacks, pieces, every = 1 }: ScanRequest): Step[] {
    const steps: Step[] = [];
    const threads = { pids: filter.pids, tids: filter.tids };
    let position = 0;
    for (const piece of this.pieces) {
      const relation = selectsAll(filter) ? "inside" : this.index.relate(piece.index, filter, position);
      const counted = relation !== "outside";
      const isNeeded = counted || (stacks && this.index.relate(piece.index, threads, position) !== "outside");
      if (isNeeded && pieces?.has(piece.index) !== false)
        steps.push({ piece, counted, whole: relation !== "partly", position });
      position += this.index.executed(piece.index);
    }
    return steps.filter((_, n) => (n + 1) % every === 0);
  }

  private start(
    step: Step,
    ask: ScanRequest,
    run: (piece: Piece, request: Request) => Promise<PieceResult>,
  ): Started {
    const { piece, whole, position } = step;
    const { stacks = false, ranges = false, namesRanges = false, samples = false } = ask;
    const filter = whole ? {} : ask.filter;
    const selection = toSelection(filter, this.index.windows(piece.index, filter, position));
    const { timeline = false } = ask;
    const request = {
      selection,
      timeline,
      minShift: minShiftOf(this.recording),
      stacks,
      ranges,
      namesRanges,
      samples,
      listsSpeculative: ask.listsSpeculative ?? false,
      minListed: ask.minListed?.() ?? 0,
      replay: ask.replay?.(piece.index),
      locations: ask.locations,
      forceOpenCsd: this.forceOpenCsd,
      aggregates: { ...NO_AGGREGATES, ...ask.aggregates },
    };

    const cached = this.cached(step, ask);
    if (cached) {
      return {
        ...step,
        request: { ...request, stacks: cached.hasStacks, timeline: cached.hasTimeline },
        guessed: false,
        result: Promise.resolve(cached.result),
      };
    }
    const guessed = piece.spans[0].origin > 0 && !ask.every && !this.pieceNotes.skips.has(piece.index);
    return { ...step, request, guessed, result: run(piece, request) };
  }

  private cached({ piece, whole }: Step, ask: ScanRequest): Cached | undefined {
    const cached = whole && isSummary(ask) ? this.index.cached(piece.index) : undefined;
    return cached && (cached.hasStacks || !ask.stacks) && (cached.hasTimeline || !ask.timeline)
      ? cached
      : undefined;
  }

  /** SPE has no sync packet, so after a cut a worker guesses where a record starts. */
  private guessHolds(piece: Piece, result: PieceResult): boolean {
    if (isEtm(result) || !result.edges.minSkip.length) return true;
    const skip = this.pieceNotes.skips.get(piece.index) ?? 0;
    return skip >= result.edges.minSkip[0] && skip <= result.edges.maxSkip[0];
  }

  private learn({ piece, whole, request }: Started, ask: ScanRequest, result: PieceResult): void {
    // These read only as far as they need, or unchecked.
    if (ask.replay ?? ask.locations ?? ask.every) return;
    if (this.lost.get(piece.index)?.isGap === false) return;
    if (!isEtm(result) && result.edges.nextSkip.length)
      this.pieceNotes.skips.set(piece.index + 1, result.edges.nextSkip[piece.spans.length - 1]);
    this.health.note(piece.index, result, whole);
    if (!whole) return;
    this.index.note(piece.index, result);
    if (this.index.cached(piece.index)?.result === result) return;
    const has = { hasStacks: request.stacks, hasTimeline: request.timeline };
    if (isSummary(ask)) this.index.keep(piece.index, { result, ...has });
    // A report after the insights then needs no pass of its own.
    else if (!isEtm(result) && !ask.samples && !this.index.cached(piece.index))
      this.index.keep(piece.index, { result: { ...result, aggregates: {} }, ...has });
  }
}

/** Results without detail are small enough to keep. */
function isSummary({ ranges, samples, replay, locations, aggregates }: ScanRequest): boolean {
  return !ranges && !samples && !replay && !locations && !aggregates;
}
