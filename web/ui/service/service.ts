// The service is the engine as the page calls it. It runs in a worker, the coordinator, so that the page's
// main thread only draws. This file puts its groups of methods together as the one object that Comlink
// exposes. The groups share the host (our abstraction of the browser, with its files and workers), the
// running jobs, the open captures, and the recent captures that the browser has stored.

import type { EngineAssets } from "../../io/browser/host.ts";
import { type BundleMethods, bundleMethods } from "./bundle-methods.ts";
import { type QueryMethods, queryMethods } from "./query-methods.ts";
import { type InputFileMethods, inputFileMethods } from "./input-file-methods.ts";
import { LazyHost } from "./lazy-host.ts";
import { OpenCaptures } from "./open-captures.ts";
import { type OpeningMethods, openingMethods } from "./opening-methods.ts";
import { type CompareMethods, compareMethods } from "./compare-methods.ts";
import { RecentCaptures } from "./recent-captures.ts";
import { type JobChannel, RunningJobs } from "./running-jobs.ts";

export interface Service
  extends InputFileMethods, OpeningMethods, QueryMethods, BundleMethods, CompareMethods {
  /** Says where the WebAssembly modules and the decoding workers' script are. This must be the first call. */
  setAssets(assets: EngineAssets): void;
  /** Compiles the WebAssembly module that decodes trace, ahead of its first use. */
  warmUp(): Promise<void>;
  /** Cancels the running job of a channel, if there is one. A channel names a purpose, such as "open". */
  cancel(channel: JobChannel): void;
}

export function createService(): Service {
  const lazyHost = new LazyHost();
  const jobs = new RunningJobs();
  const captures = new OpenCaptures();
  const recents = new RecentCaptures(lazyHost);
  return {
    setAssets: (assets) => lazyHost.setAssets(assets),
    async warmUp() {
      await lazyHost.get();
    },
    cancel: (channel) => jobs.cancel(channel),
    ...inputFileMethods(lazyHost, jobs),
    ...openingMethods(lazyHost, jobs, captures, recents),
    ...queryMethods(jobs, captures),
    ...bundleMethods(lazyHost, jobs, captures, recents),
    ...compareMethods(jobs, captures),
  };
}
