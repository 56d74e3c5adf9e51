// A host is our abstraction of the platform, Node or a browser. It gives the engine access to files, to
// workers, and to the core, which is our C++ compiled to WebAssembly. This file makes the browser's host for
// the page's engine worker. It does so on first use, because the page must first say where the assets are,
// and making it compiles the core.

import { browserHost, type EngineAssets } from "../../io/browser/host.ts";
import type { Host } from "../../io/host.ts";

export class LazyHost {
  #assets?: EngineAssets;
  #host?: Promise<Host>;

  /**
   * Says where the WebAssembly modules and the decoding workers' script are. A later call changes the same
   * object, so that a host that exists already loads them from their new locations.
   */
  setAssets(assets: EngineAssets): void {
    this.#assets = Object.assign(this.#assets ?? {}, assets);
  }

  get(): Promise<Host> {
    if (!this.#assets) throw new Error("the engine has not been given its parts");
    this.#host ??= browserHost(this.#assets);
    return this.#host;
  }
}
