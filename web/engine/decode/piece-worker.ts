// The code that runs in each worker thread, called by the pool (pool.ts). A worker decodes pieces of one
// capture, a few megabytes of trace each, with its own instance of the core: our C++, compiled to
// WebAssembly. The core never waits for a binary. It notes what it lacks (its "wants"), and the worker
// fetches that and makes another pass over the piece.
//
// A piece is made of spans, each a part of an AUX segment, which is the trace of one AUX record. An image is
// a mapped binary or anonymous region, and its description has its function bounds and ELF segments. Machine
// code is supplied separately, in pages of `CODE_PAGE_BYTES`.

import { transfer } from "comlink";
import { transferableBuffers } from "../../core/columns.ts";
import { CODE_PAGE_BYTES, WANTS_DESCRIPTION } from "../../core/enums.ts";
import {
  type Core,
  type Decoder,
  DECODER_CLASSES,
  type DecoderKind,
  type DecoderSetup,
  loadWasmCore,
  type PieceResult,
  type PieceRequest,
} from "../../core/module.ts";
import { type ByteSource, readRange } from "../../io/byte-source.ts";
import type { FileRef } from "../../io/platform.ts";
import { withReadAhead } from "../../io/read-ahead.ts";
import type { DescribedImage } from "../../symbols/symbols.ts";
import { PieceReader } from "./piece-reader.ts";
import type { SpanColumns } from "./setup.ts";

/** The capture that a worker is to decode. */
export interface Assignment {
  kind: DecoderKind;
  /** Whether decoding reads the machine code of binaries, as that of instruction trace does. */
  needsCode: boolean;
  /** The file that holds the trace. */
  capture: FileRef;
  setup: DecoderSetup;
}

/** One piece to decode: where its bytes lie in the file, and which results are wanted. */
export interface Job {
  spans: SpanColumns;
  request: PieceRequest;
}

export interface Outcome {
  /** There is no result if the job was cancelled, has crashed, or wants images. */
  result?: PieceResult;
  /** The job must be sent again with the descriptions of the images with these IDs. */
  wanted: number[];
  /** The reason why the core has broken down. The worker is then of no more use. */
  crash?: string;
}

/** The core is fed this much at a time at most. Wants and cancellation are checked at this interval too. */
const CHUNK_BYTES = 256 << 10;
/** A binary of up to this many pages is read whole, which costs less than further passes for single pages. */
const MAX_PRELOADED_PAGES = 4;
/** The worker returns to its event loop this often, so that a message can cancel the job. */
const YIELD_INTERVAL_MS = 25;

interface OpenCapture {
  source: ByteSource;
  decoder: Decoder;
  needsCode: boolean;
  codeFileByImage: Map<number, FileRef>;
}

/**
 * How a pass over a piece has ended. After "fed", the core may still have wants, and so need another pass.
 * "needs OpenCSD" means that our own fast decoder cannot handle this trace, so Arm's library must decode it.
 */
type PassEnd = "fed" | "cancelled" | "needs OpenCSD";

/** Describes a trap, a C++ exception, or memory that cannot grow. Any other error gives undefined. */
function describeCrash(error: unknown): string | undefined {
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) return error.message;
  const isCppException = Object.prototype.toString.call(error) === "[object WebAssembly.Exception]";
  return isCppException ? "it ran out of memory, or met a fault of its own" : undefined;
}

export class PieceWorker {
  #core?: Promise<Core>;
  #capture?: OpenCapture;
  #cancelled = false;
  readonly #open: (file: FileRef) => ByteSource;

  /** `open` gives access to a file. It differs between Node and browsers. */
  constructor(open: (file: FileRef) => ByteSource) {
    this.#open = open;
  }

  async start(module: WebAssembly.Module): Promise<void> {
    this.#core = loadWasmCore(module);
    await this.#core;
  }

  /** Replaces the previous capture, if any, and forgets all binaries. */
  async assign({ kind, needsCode, capture, setup }: Assignment): Promise<void> {
    const core = await this.#core;
    if (!core) throw new Error("the worker has not been started");
    this.#capture?.decoder.delete();
    const decoder = new core[DECODER_CLASSES[kind]](setup);
    const source = this.#open(capture);
    this.#capture = {
      source: {
        ...source,
        readExtentsInto: source.readExtentsInto && withReadAhead(source.size, source.readExtentsInto),
      },
      decoder,
      needsCode,
      codeFileByImage: new Map(),
    };
  }

  /** Ends the running job early, without a result. */
  cancel(): void {
    this.#cancelled = true;
  }

  /** `images` are the descriptions that this worker has not been given before. */
  async decode(job: Job, images: DescribedImage[]): Promise<Outcome> {
    try {
      return await this.#decode(job, images);
    } catch (error) {
      const crash = describeCrash(error);
      if (crash === undefined) throw error;
      return { wanted: [], crash };
    }
  }

  async #decode({ spans, request }: Job, images: DescribedImage[]): Promise<Outcome> {
    const capture = this.#capture;
    if (!capture) throw new Error("the worker has no capture");
    const { decoder } = capture;
    this.#cancelled = false;
    for (const image of images) await this.#describeImage(capture, image);
    const reader = new PieceReader(capture.source, decoder, spans);
    await reader.load();
    if (this.#cancelled) return { wanted: [] };

    for (;;) {
      decoder.begin(spans, request);
      const passEnd = await this.#feedPiece(decoder, reader, spans);
      if (passEnd === "cancelled") return { wanted: [] };

      // This table has a row for each page of code, or description, that the core lacked during the pass.
      const wants = decoder.wanted();
      if (passEnd === "fed" && wants.image.length === 0) {
        const result = decoder.finish();
        return transfer({ result, wanted: [] }, transferableBuffers(result));
      }
      if (passEnd === "needs OpenCSD") request = { ...request, forceOpenCsd: true };

      // The worker reads pages of code itself, but must ask for the description of an image.
      const undescribedImages: number[] = [];
      for (const [row, image] of wants.image.entries()) {
        if (wants.page[row] === WANTS_DESCRIPTION) undescribedImages.push(image);
        else await this.#supplyPage(capture, image, wants.page[row]);
      }
      if (undescribedImages.length > 0) return { wanted: undescribedImages };
    }
  }

  /** Makes one pass over the piece. */
  async #feedPiece(decoder: Decoder, reader: PieceReader, spans: SpanColumns): Promise<PassEnd> {
    let pieceBytesFed = 0;
    let nextCheckAtBytes = CHUNK_BYTES;
    let bytesBeforeFirstWant = Infinity;
    let lastYieldMs = performance.now();
    for (let spanIndex = 0; spanIndex < spans.size.length; spanIndex++) {
      decoder.beginSpan(spanIndex);
      // The decoder may read past the span to finish what began in it, up to the end of the AUX segment.
      const bytesToSegmentEnd = spans.limit[spanIndex] - spans.offset[spanIndex];
      let inputOffset = reader.starts[spanIndex];
      let bytesInInput = reader.sizes[spanIndex];
      let spanBytesFed = 0;
      let wantsMore = true;
      while (wantsMore && spanBytesFed < bytesToSegmentEnd) {
        if (bytesInInput === 0) [inputOffset, bytesInInput] = await reader.more(spanIndex, spanBytesFed);
        const size = Math.min(bytesInInput, CHUNK_BYTES);
        wantsMore = decoder.feed(inputOffset, size);
        inputOffset += size;
        bytesInInput -= size;
        spanBytesFed += size;
        pieceBytesFed += size;
        if (pieceBytesFed < nextCheckAtBytes) continue;
        nextCheckAtBytes = pieceBytesFed + CHUNK_BYTES;

        // Once the core wants something, this pass must be repeated. It still goes on to twice the bytes that
        // it took to meet the first want, which finds further wants and so keeps the number of passes small.
        if (bytesBeforeFirstWant === Infinity && decoder.wanted().image.length > 0) {
          bytesBeforeFirstWant = pieceBytesFed - CHUNK_BYTES;
        }
        if (pieceBytesFed >= 2 * bytesBeforeFirstWant) return "fed";

        if (performance.now() - lastYieldMs >= YIELD_INTERVAL_MS) {
          await new Promise((resolve) => setTimeout(resolve));
          if (this.#cancelled) return "cancelled";
          lastYieldMs = performance.now();
        }
      }
      if (!decoder.endSpan()) return "needs OpenCSD";
    }
    return "fed";
  }

  async #describeImage(capture: OpenCapture, { image, code, ...description }: DescribedImage): Promise<void> {
    capture.decoder.describeImage(image, description);
    if (!code) return;
    capture.codeFileByImage.set(image, code);
    const pageCount = Math.ceil(code.size / CODE_PAGE_BYTES);
    if (!capture.needsCode || pageCount > MAX_PRELOADED_PAGES) return;
    for (let page = 0; page < pageCount; page++) await this.#supplyPage(capture, image, page);
  }

  /** An image without a file gets an empty page, which the core takes as missing code. */
  async #supplyPage({ decoder, codeFileByImage }: OpenCapture, image: number, page: number): Promise<void> {
    const file = codeFileByImage.get(image);
    const bytes = file
      ? await readRange(this.#open(file), page * CODE_PAGE_BYTES, CODE_PAGE_BYTES)
      : new Uint8Array();
    decoder.supplyPage(image, page, bytes);
  }
}
