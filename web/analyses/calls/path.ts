import { getOrAdd, lastAtOrBefore } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatCount, formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { type Pause, PAUSES } from "../../core/enums.ts";
import type { CallRows, Stretches } from "../../core/stack-rows.ts";
import type { QueryContext } from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { Call, CallRef } from "../common/call.ts";
import { toCall } from "./call.ts";
import { replay } from "./replay.ts";
import { outlineOf } from "./survey.ts";
import { segmentsAt, type ThreadIndex } from "./thread-index.ts";

/** One execution of an instruction. */
export interface Step {
  position: number;
  image: number;
  offset: bigint;
  /** At run time. */
  pc: bigint;
  depth: number;
  /** On the axis. */
  reading: number;
  /** What came between it and the instruction before, and how long that took. */
  pause?: Pause;
  pauseLength?: number;
}

interface Chunk {
  from: number;
  stretches: { table: Stretches; row: number; position: number }[];
  calls: CallRows[];
}

/** A chunk costs a decoded piece or two, whatever its length. */
const CHUNK_INSTRUCTIONS = 1 << 16;
const CHUNKS = ["path", 8] as const;

/** What one thread ran, by position. It is decoded in chunks, as it is read. */
export class Path {
  readonly length: number;
  /** How many times it has had to turn to another chunk. */
  turns = 0;
  private chunk?: Chunk;
  private readonly places = new Map<string, Promise<InstructionInfo>>();

  constructor(
    private readonly context: QueryContext,
    private readonly threadIndex: ThreadIndex,
    readonly tid: number,
    private readonly control: Control,
  ) {
    const thread = threadIndex.threads.get(tid);
    if (!thread)
      throw new InputError(
        `Thread ${tid} ran nothing that could be decoded.`,
        `The threads that did are ${formatList([...threadIndex.threads.keys()].map(String), 8) || "none"}.`,
      );
    this.length = thread.instructions;
  }

  clamp(position: number): number {
    return Math.max(0, Math.min(position, this.length - 1));
  }

  async at(position: number): Promise<Step> {
    const { stretches } = await this.chunkAt(position);
    const { table, row } = stretches[lastAtOrBefore(stretches, (stretch) => stretch.position <= position)];
    const [done, count, start] = [position - table.position[row], table.instructions[row], table.start[row]];
    // Only Thumb code has instructions of two sizes. Its blocks are spread evenly.
    const bytes = BigInt(2 * Math.floor((done * table.size[row]) / count / 2));
    const pause = done === 0 && table.pause[row] ? PAUSES[table.pause[row]] : undefined;
    return {
      position,
      image: table.image[row],
      offset: table.offset[row] + bytes,
      pc: table.address[row] + bytes,
      depth: table.depth[row],
      reading: start + Math.round((done * (table.end[row] - start)) / count),
      pause,
      pauseLength: pause && Math.max(0, start - table.arrived[row]),
    };
  }

  placeOf({ image, offset }: Step): Promise<InstructionInfo> {
    return getOrAdd(this.places, `${image} ${offset}`, () => this.context.code.placeOf(image, offset));
  }

  /** Outermost first. */
  async stackAt(position: number): Promise<Call[]> {
    const stack: Call[] = [];
    for (const rows of (await this.chunkAt(position)).calls) {
      for (let row = 0; row < rows.position.length; row++) {
        if (rows.position[row] <= position && position < rows.endPosition[row])
          stack.push(toCall(this.context.symbols, this.threadIndex, rows, row));
      }
    }
    return stack.sort((a, b) => a.depth - b.depth);
  }

  async callAt({ position, depth }: CallRef): Promise<Call> {
    const call =
      position < this.length
        ? (await this.stackAt(position)).find((each) => each.depth === depth)
        : undefined;
    if (call) return call;
    throw new InputError(
      `Thread ${this.tid} has no call at depth ${depth} after ${formatCount(position)} instructions.`,
      "Calls are counted in what could be decoded. Give the same capture and the same binaries.",
    );
  }

  private async chunkAt(position: number): Promise<Chunk> {
    const from = position - (position % CHUNK_INSTRUCTIONS);
    if (this.chunk?.from === from) return this.chunk;
    this.turns++;
    const key = [this.threadIndex.axis, this.tid, from];
    await outlineOf(this.context, this.threadIndex, this.control);
    return (this.chunk = await this.context.memo.get(CHUNKS, key, { signal: this.control.signal }, (own) =>
      this.decode(from, own),
    ));
  }

  private async decode(from: number, control: Control): Promise<Chunk> {
    const { context, threadIndex, tid } = this;
    const until = from + CHUNK_INSTRUCTIONS;
    const outline = await outlineOf(context, threadIndex, control);
    const chunk: Chunk = { from, stretches: [], calls: [outline.long.within(tid, from, until)] };
    const wants = { from, until, path: true, detail: { from: -Infinity, until: Infinity, resolution: 0 } };
    for await (const { path, detail } of replay(
      context,
      threadIndex,
      { segments: segmentsAt(threadIndex, tid, from, until), wants },
      control,
    )) {
      path.position.forEach((position, row) => chunk.stretches.push({ table: path, row, position }));
      chunk.calls.push(detail);
    }
    chunk.stretches.sort((a, b) => a.position - b.position);
    return chunk;
  }
}
