// The URLs at which the build puts the files that the engine loads in a browser. Vite resolves these imports
// to URLs. `core` is our C++ that decodes trace, compiled to WebAssembly. `inspector` is a second WebAssembly
// module, which disassembles code and reads DWARF. `worker` is the script of the workers that decode trace.

import inspector from "#wasm/inspector.wasm?url";
import core from "#wasm/sightline.wasm?url";
import worker from "../../engine/workers/browser/worker.ts?worker&url";

export const ENGINE_ASSET_URLS = { core, inspector, worker };
