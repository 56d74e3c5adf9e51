// Makes the browser's `Platform`, through which the page's engine worker gets files, workers and the
// WebAssembly modules. It is made on first use, because the page must first say where the assets are, and
// because making it compiles the C++ core.

import { browserPlatform, type EngineAssets } from "../../io/browser/platform.ts";
import type { Platform } from "../../io/platform.ts";

export class LazyPlatform {
  #assets?: EngineAssets;
  #platform?: Promise<Platform>;

  /**
   * Says where the WebAssembly modules and the decoding workers' script are. A later call changes the same
   * object, so that a platform that exists already loads them from their new locations.
   */
  setAssets(assets: EngineAssets): void {
    this.#assets = Object.assign(this.#assets ?? {}, assets);
  }

  get(): Promise<Platform> {
    if (!this.#assets) throw new Error("the engine has not been given its parts");
    this.#platform ??= browserPlatform(this.#assets);
    return this.#platform;
  }
}
