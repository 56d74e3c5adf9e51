// The URLs at which the build puts the files that the engine loads in a browser: its two WebAssembly modules, and the
// script of the workers that decode trace. Vite resolves these imports to URLs.

import inspector from "#wasm/inspector.wasm?url";
import core from "#wasm/sightline.wasm?url";
import worker from "../../engine/workers/browser/worker.ts?worker&url";

export const ENGINE_ASSET_URLS = { core, inspector, worker };
