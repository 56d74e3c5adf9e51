// Makes the browser's `Platform`, through which the page's engine worker (the thread that opens and analyses
// captures) gets files, more workers and the WebAssembly modules. The platform is made on first use, because
// the page must first say where the modules are, and because making it compiles our C++ decoder's module.

import { browserPlatform, type EngineAssets } from "../../io/browser/platform.ts";
import type { Platform } from "../../io/platform.ts";

export class LazyPlatform {
  #assets?: EngineAssets;
  #platform?: Promise<Platform>;

  /**
   * Says where the WebAssembly modules and the decoding workers' script are. A later call changes the same
   * object, so that an existing platform loads those files from their new locations.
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
