// Loads the inspector: the WebAssembly module that has the disassembler, the DWARF reader and the code that
// lists trace packets. It is large, so it is kept apart from the module that decodes, and loaded on first
// use. Its types are generated from wasm/inspector, where its functions are explained.

import type { DebugInfo, MainModule, PacketLister } from "#wasm/inspector.js";
import { instantiate } from "./module.ts";

export type { DebugInfo, PacketLister };
export type Inspector = MainModule;

/** The source location of an instruction, or of a call at which a function was inlined. */
export type SourceFrame = ReturnType<DebugInfo["framesAt"]>[number];

/**
 * Trace packets, with one array for each field of the C++ struct `PacketRow`. `bytes` has `SHOWN_BYTES`
 * values for each row, and each of the `meanings` ends with a tab.
 */
export type PacketRows = ReturnType<PacketLister["feed"]>;

/** `host` is our interface to Node or the browser. It fetches and compiles the module. */
export async function loadInspector(host: {
  inspectorModule(): Promise<WebAssembly.Module>;
}): Promise<Inspector> {
  const [loader, module] = await Promise.all([import("#wasm/inspector.js"), host.inspectorModule()]);
  return instantiate(loader.default, module);
}
