import inspector from "#wasm/inspector.wasm?url";
import core from "#wasm/sightline.wasm?url";
import worker from "../../engine/workers/browser/worker.ts?worker&url";

/** Where the build has put the engine's parts. */
export const ENGINE_ASSET_URLS = { core, inspector, worker };
