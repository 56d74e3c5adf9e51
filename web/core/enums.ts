// The enumerations and constants that TypeScript shares with the C++ core. The build generates their values
// from the C++ (see wasm/constants), and this file gives them types. None of it needs the WebAssembly module
// to be loaded. The core passes an enumerator as a number, which is its index in the list of names.
//
// An image is a binary or anonymous region that the capture mapped.

import {
  AXES,
  EVENTS,
  EXITS,
  FIRST_PAUSE,
  GAP_KINDS,
  MEMORY_LEVELS,
  OPERATIONS,
  PAUSES,
  TRAITS,
} from "#wasm/constants.ts";

export { AXES, EVENTS, EXITS, FIRST_PAUSE, GAP_KINDS, MEMORY_LEVELS, OPERATIONS, PAUSES, TRAITS };
export {
  /** The unit in which a decoder asks for the machine code of a binary. */
  CODE_PAGE_BYTES,
  /** A time that is later than any other. */
  FOREVER,
  /**
   * In place of the number of bytes to skip before the first whole SPE record, this tells the decoder to
   * guess it.
   */
  GUESS,
  /**
   * The IDs of the images that stand for code outside any mapping: a guest's, the kernel's, and all other.
   */
  GUEST_IMAGE,
  KERNEL_IMAGE,
  UNKNOWN_IMAGE,
  /** The ID of the kernel's address space. */
  KERNEL_SPACE,
  /** The most bins that a timeline has. */
  MAX_BINS,
  /** The depth at which call stacks are cut off. */
  MAX_DEPTH,
  /** The names of the kinds of packet, for all trace protocols. */
  PACKET_KINDS,
  /**
   * In place of the number of a CoreSight sink, this marks data without formatter frames: raw trace, or SPE.
   */
  UNFRAMED,
  /** The numbers of the bits in a sample's `present`, which says which fields its record has. */
  SpeField,
  /**
   * In place of the index of a variable, this stands for a thread's stack. A higher value means no variable.
   */
  STACK_OBJECT,
  /** The most bytes of one packet that a list of packets holds. */
  SHOWN_BYTES,
  /**
   * In place of a page number, this asks for a binary's function bounds and ELF segments, and not for its
   * code.
   */
  WANTS_DESCRIPTION,
} from "#wasm/constants.ts";

/** The class of an operation that SPE has sampled. */
export type Operation = (typeof OPERATIONS)[number];
/** The level of the memory hierarchy that served a load. */
export type MemoryLevel = (typeof MEMORY_LEVELS)[number];
/** The reason why a part of a trace could not be decoded. */
export type GapKind = (typeof GAP_KINDS)[number];
/** How a basic block ends. */
export type Exit = (typeof EXITS)[number];
/** The unit in which the starts and durations of calls are measured. */
export type Axis = (typeof AXES)[number];
/** The reason for a pause, which is a time in which a thread's own code did not run. */
export type Pause = (typeof PAUSES)[number];
/** A property of an operation that SPE has sampled. Its index in `TRAITS` is its bit in a set of traits. */
export type Trait = (typeof TRAITS)[number];

export function hasTrait(traits: number, trait: Trait): boolean {
  return (traits & (1 << TRAITS.indexOf(trait))) !== 0;
}

/**
 * Pauses appear on call stacks, so each reason has a function ID: `FIRST_PAUSE` plus its index in `PAUSES`.
 */
export function isPause(functionId: number): boolean {
  return functionId >= FIRST_PAUSE;
}

/** An event of SPE's Events packet. `EVENTS` gives the number of its bit there. */
export type EventName = keyof typeof EVENTS;
export const EVENT_NAMES = Object.keys(EVENTS) as EventName[];
/**
 * The events by which samples can be selected. `speculative` has no bit: it selects operations that did not
 * retire.
 */
export const EVENT_FILTERS = [...EVENT_NAMES, "speculative"] as const;
export type EventFilter = (typeof EVENT_FILTERS)[number];
