// The service is the engine as the page calls it. It runs in a worker, the coordinator, so that the page's main
// thread only draws. This file puts its groups of methods together as the one object that Comlink exposes.

import type { EngineAssets } from "../../io/browser/host.ts";
import { type BundleMethods, bundleMethods } from "./bundle-methods.ts";
import { type QueryMethods, queryMethods } from "./query-methods.ts";
import { type InputFileMethods, inputMethods } from "./input-file-methods.ts";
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
  /** Compiles the WebAssembly core ahead of its first use. */
  warmUp(): Promise<void>;
  /** Cancels the job that is running on a channel, if there is one. */
  cancel(channel: JobChannel): void;
}

export function createService(): Service {
  const host = new LazyHost();
  const jobs = new RunningJobs();
  const captures = new OpenCaptures();
  const recents = new RecentCaptures(host);
  return {
    setAssets: (assets) => host.setAssets(assets),
    async warmUp() {
      await host.get();
    },
    cancel: (channel) => jobs.cancel(channel),
    ...inputMethods(host, jobs),
    ...openingMethods(host, jobs, captures, recents),
    ...queryMethods(jobs, captures),
    ...bundleMethods(host, jobs, captures, recents),
    ...compareMethods(jobs, captures),
  };
}
