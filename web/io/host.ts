import type { ByteSource } from "./byte-source.ts";

/** A file on a web server. Its `version` tells whether it has changed. */
export interface Hosted {
  url: string;
  size: number;
  version?: string;
}

/** A file of this machine. When it was last `modified` tells whether it has changed. */
export interface Local {
  path: string;
  modified?: number;
}

/** A file, or a part of one, in a form that can be sent to a worker. */
export interface FileRef {
  /** As the user knows it, with the folders that it came in. */
  name: string;
  location: { blob: Blob } | Local | Hosted;
  start: number;
  size: number;
}

/** A place in which binaries are looked for. */
export interface Folder {
  name: string;
  /** `path` is relative to the folder. */
  find(path: string): Promise<FileRef | undefined>;
  /** Every file, or as many as can be listed in reasonable time. */
  list(): Promise<FileRef[]>;
  /** Where a listed file lies below the folder, if its name has more than that. */
  pathOf?(file: FileRef): string;
  /** Why a search in it has failed, if that was for another reason than that the file is not there. */
  problem?: string;
  /** It is asked last, and only by build ID. */
  isServer?: boolean;
}

type Remote<Service> = {
  [Name in keyof Service]: Service[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Result | Promise<Awaited<Result>>
    : never;
};

export interface WorkerHandle<Service> {
  worker: Remote<Service>;
  /** Rejects if the worker dies. */
  failure: Promise<never>;
  stop(): void;
}

export interface Download {
  /** Nothing if there is no such file. */
  request(): Promise<Response | undefined>;
  /** Throws if the file is not what was asked for. Such a file is not kept. */
  check(file: FileRef): Promise<void>;
}

/** What the engine needs of the browser or of Node. */
export interface Host {
  module: WebAssembly.Module;
  inspectorModule(): Promise<WebAssembly.Module>;
  cores: number;
  open(file: FileRef): ByteSource;
  /**
   * Starts a thread that runs the worker's script, which exposes a `Service`. If the worker will be the only one,
   * the host may save the thread, and call `createHere` instead.
   */
  startWorker<Service>(createHere: () => Service, isOnlyOne: boolean): WorkerHandle<Service>;
  /** Stores input that cannot seek. */
  spool(name: string, chunks: AsyncIterable<Uint8Array>): Promise<FileRef>;
  /** This machine's own files, or those that the browser has kept. One is used only if it has the recorded build ID. */
  localFiles?: Folder[];
  /** This machine's host name. */
  name?: string;
  /** Keeps what is downloaded, for good. */
  cached(key: string, source: Download): Promise<FileRef | undefined>;
}
