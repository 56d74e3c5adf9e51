import { transfer } from "comlink";
import { buffersOf } from "../../core/columns.ts";
import {
  type Core,
  type Decoder,
  type DecoderSetup,
  loadCore,
  type PieceResult,
  type Request,
} from "../../core/module.ts";
import { type ByteSource, readRange } from "../../io/byte-source.ts";
import type { FileRef } from "../../io/host.ts";
import { readingAhead } from "../../io/read-ahead.ts";
import type { DescribedImage } from "../../symbols/symbols.ts";
import { PieceReader } from "./piece-reader.ts";
import type { SpanColumns } from "./setup.ts";

export interface Assignment {
  kind: "etm" | "spe";
  needsCode: boolean;
  capture: FileRef;
  setup: DecoderSetup;
}

export interface Job {
  spans: SpanColumns;
  request: Request;
}

/** Without a result, the job is to be sent again with the descriptions of these images. */
export interface Outcome {
  result?: PieceResult;
  wanted: number[];
  /** Why the core has broken down. The worker is then of no more use. */
  crash?: string;
}

/** A trap, a C++ exception, or memory that cannot grow. */
function crashOf(error: unknown): string | undefined {
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) return error.message;
  return Object.prototype.toString.call(error) === "[object WebAssembly.Exception]"
    ? "it ran out of memory, or met a fault of its own"
    : undefined;
}

const CHUNK_BYTES = 256 << 10;
/** Reading a small binary whole costs less than finding out, a pass at a time, which pages run. */
const EAGER_PAGES = 4;
const YIELD_MS = 25;

interface Context {
  kind: Assignment["kind"];
  needsCode: boolean;
  source: ByteSource;
  decoder: Decoder;
  pageBytes: number;
  code: Map<number, FileRef>;
}

/** Decodes pieces of one capture, one at a time, with a WASM instance of its own. */
export class PieceWorker {
  #core?: Promise<Core>;
  #context?: Context;
  #cancelled = false;
  readonly #open: (file: FileRef) => ByteSource;

  constructor(open: (file: FileRef) => ByteSource) {
    this.#open = open;
  }

  async start(module: WebAssembly.Module): Promise<void> {
    await (this.#core = loadCore(module));
  }

  /** Forgets all binaries. */
  async assign({ kind, needsCode, capture, setup }: Assignment): Promise<void> {
    const core = await this.#core;
    if (!core) throw new Error("the worker has not been started");
    this.#context?.decoder.delete();
    const [decoder, source] = [new core.Decoder(setup), this.#open(capture)];
    this.#context = {
      kind,
      needsCode,
      source: { ...source, gatherInto: source.gatherInto && readingAhead(source.size, source.gatherInto) },
      decoder,
      pageBytes: core.PAGE_BYTES,
      code: new Map(),
    };
  }

  /** Ends the running job early, without a result. */
  cancel(): void {
    this.#cancelled = true;
  }

  async decode(job: Job, images: DescribedImage[]): Promise<Outcome> {
    try {
      return await this.#decode(job, images);
    } catch (error) {
      const crash = crashOf(error);
      if (crash === undefined) throw error;
      return { wanted: [], crash };
    }
  }

  async #decode({ spans, request }: Job, images: DescribedImage[]): Promise<Outcome> {
    const context = this.#context;
    if (!context) throw new Error("the worker has no capture");
    const { decoder } = context;
    this.#cancelled = false;
    for (const image of images) await this.#describe(context, image);
    const reader = new PieceReader(context.source, decoder, spans);
    await reader.load();
    if (this.#isCancelled()) return { wanted: [] };

    for (;;) {
      if (context.kind === "etm") decoder.beginEtm(spans, request);
      else decoder.beginSpe(spans, request);
      const end = await this.#feed(decoder, reader, spans);
      if (end === "cancelled") return { wanted: [] };
      const { image, page } = decoder.wanted();
      if (end === "needs OpenCSD") request = { ...request, forceOpenCsd: true };
      else if (!image.length) break;
      for (const [n, id] of image.entries()) if (page[n] >= 0) await this.#supply(context, id, page[n]);
      const wanted = [...image].filter((_, n) => page[n] < 0);
      if (wanted.length) return { wanted };
    }
    const result = decoder.finish();
    return transfer({ result, wanted: [] }, buffersOf(result));
  }

  /** A message can change it during any wait. */
  #isCancelled(): boolean {
    return this.#cancelled;
  }

  async #feed(
    decoder: Decoder,
    reader: PieceReader,
    spans: SpanColumns,
  ): Promise<"cancelled" | "needs OpenCSD" | undefined> {
    let [fed, nextCheck, firstWant] = [0, CHUNK_BYTES, Infinity];
    let yielded = performance.now();
    for (let span = 0; span < spans.size.length; span++) {
      decoder.beginSpan(span);
      let [at, left] = [reader.starts[span], reader.sizes[span]];
      for (let done = 0, wantsMore = true; wantsMore && done < spans.limit[span] - spans.offset[span];) {
        if (left === 0) [at, left] = await reader.more(span, done);
        const size = Math.min(left, CHUNK_BYTES);
        wantsMore = decoder.feed(at, size);
        at += size;
        left -= size;
        done += size;
        if ((fed += size) < nextCheck) continue;

        nextCheck = fed + CHUNK_BYTES;
        // The pass is void once something is wanted. Going on for as long again finds more, and bounds the passes.
        if (firstWant === Infinity && decoder.wanted().image.length) firstWant = fed - CHUNK_BYTES;
        if (fed >= 2 * firstWant) return undefined;
        if (performance.now() - yielded < YIELD_MS) continue;
        await new Promise((resolve) => setTimeout(resolve));
        if (this.#isCancelled()) return "cancelled";
        yielded = performance.now();
      }
      if (!decoder.endSpan()) return "needs OpenCSD";
    }
    return undefined;
  }

  async #describe(context: Context, { image, code, ...description }: DescribedImage): Promise<void> {
    context.decoder.describeImage(image, description);
    if (!code) return;
    context.code.set(image, code);
    const pages = Math.ceil(code.size / context.pageBytes);
    if (!context.needsCode || pages > EAGER_PAGES) return;
    for (let page = 0; page < pages; page++) await this.#supply(context, image, page);
  }

  async #supply({ decoder, code, pageBytes }: Context, image: number, page: number): Promise<void> {
    const file = code.get(image);
    decoder.supplyPage(
      image,
      page,
      file ? await readRange(this.#open(file), page * pageBytes, pageBytes) : new Uint8Array(),
    );
  }
}
