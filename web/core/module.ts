// Loads the C++ core as a WebAssembly module, and names the types of what goes in and comes out. The build
// generates those types from the bindings in wasm/. Each comment below names the C++ struct that explains the
// fields. A piece is the few megabytes of trace that one worker decodes at a time.
//
// "A table of `X`" is an object with one array for each field of the C++ struct `X`. An AUX segment is the
// trace that one AUX record announces, and a span is the part of one that lies in a piece.

import createCore, {
  type Aggregates,
  type ClassHandle,
  type EtmDecoder,
  type Locator,
  type MainModule,
  type SparseFile,
  type SpeDecoder,
  type Timeline,
} from "#wasm/sightline.js";
import type { NumberColumn, RowOf } from "./columns.ts";

export { SOUGHT } from "#wasm/constants.ts";
export type { Locator, SparseFile };
export type Core = MainModule;

/** The core's decoder class for each source of trace or samples. */
export const DECODER_CLASSES = { etm: "EtmDecoder", spe: "SpeDecoder" } as const;
export type DecoderKind = keyof typeof DECODER_CLASSES;
type DecoderClass = Core[(typeof DECODER_CLASSES)[DecoderKind]];
/** A worker's decoder for one capture. wasm/decoder.h explains its methods. */
export type Decoder = InstanceType<DecoderClass>;

// A parameter that is inferred from the union of all decoders is the intersection of what each of them takes.

/** The description of a capture: `CaptureSetup`, and the setup struct of every source. */
export type DecoderSetup = DecoderClass extends new (setup: infer Setup) => unknown ? Setup : never;
/** What a query asks of a piece: `PieceRequest`, and the options struct of every source. */
export type PieceRequest = Decoder["begin"] extends (spans: never, request: infer All) => void ? All : never;

/** The part of a capture that a query counts: `Selection`. */
export type Selection = PieceRequest["selection"];
/** The tables of sums that a query wants: `AggregateRequest`. */
export type AggregateRequest = PieceRequest["aggregates"];
/** A table of `Span`: the parts of AUX records that make up a piece. */
export type Spans = Parameters<Decoder["begin"]>[0];
/** The functions and ELF segments of a binary, as a decoder needs them: `ImageDescription`. */
export type ImageDescription = Parameters<Decoder["describeImage"]>[1];

/** What a piece gives: `PieceOutput`, and the tables of its source. */
export type PieceResult = ReturnType<Decoder["finish"]>;
/** The result for CoreSight trace: `EtmOutput`. */
export type EtmResult = ReturnType<EtmDecoder["finish"]>;
/** The result for SPE samples: `SpeOutput`. */
export type SpeResult = ReturnType<SpeDecoder["finish"]>;
/** A table of `Sample`. */
export type Samples = SpeResult["samples"];

/** Adds up the timelines of pieces: `Timeline`. */
export type TimelineMerger = Timeline;

type AggregateTables = ReturnType<Aggregates["tables"]>;
/**
 * The row type of each aggregate, by its name. An aggregate is a table of sums by key; `Aggregates` lists
 * them.
 */
export type AggregateRows = { [Name in keyof AggregateTables]: RowOf<AggregateTables[Name]["columns"]> };

/** Adds up the aggregates of pieces. This is the type for code that treats all aggregates alike. */
export interface AggregateMerger {
  tables(): Record<
    string,
    { length: number; columns: Record<string, NumberColumn | BigUint64Array>; error?: number }
  >;
}

/**
 * The core never waits for a file. It answers with the bytes that it needs, and is called again once it has
 * them.
 */
export type BytesNeeded = Extract<ReturnType<Core["identify"]>, { need: unknown }>;
/** What a function of wasm/binaries.cpp returns once it has all the bytes of an ELF file that it needs. */
type ElfAnswer<Name extends "identify" | "readSymbols" | "readModule"> = Exclude<
  ReturnType<Core[Name]>,
  BytesNeeded | null
>;
export type ElfIdentity = ElfAnswer<"identify">;
export type ElfSymbols = ElfAnswer<"readSymbols">;
/** The tables that it takes to link a kernel module: `KernelModule`. */
export type ModuleTables = ElfAnswer<"readModule">;

/** An object in WebAssembly memory, which the garbage collector does not free. */
type CoreObject = Pick<ClassHandle, "delete">;

const finalizers = new FinalizationRegistry<CoreObject>((object) => object.delete());

/**
 * Deletes `object` once `owner` is garbage. This suits an object that several queries share, none of which
 * can know that it is the last user.
 */
export function deleteWhenCollected<Owner extends object>(owner: Owner, object: CoreObject): Owner {
  finalizers.register(owner, object);
  return owner;
}

/**
 * Runs a loader that Emscripten has generated on a module that is compiled already, so that it fetches
 * nothing.
 */
export function instantiate<Exports>(
  load: (options: unknown) => Promise<Exports>,
  module: WebAssembly.Module,
): Promise<Exports> {
  return new Promise((resolve, reject) => {
    load({
      locateFile: (name: string) => name,
      instantiateWasm(imports: WebAssembly.Imports, onInstance: (instance: WebAssembly.Instance) => void) {
        WebAssembly.instantiate(module, imports).then(onInstance, reject);
      },
    }).then(resolve, reject);
  });
}

/** The module is compiled once, and each thread makes an instance of its own. */
export function loadWasmCore(module: WebAssembly.Module): Promise<Core> {
  return instantiate(createCore, module);
}
