import { createWriteStream, openSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { InputError } from "../perf/source.ts";

/** The reader has had enough, as `head` has after its lines. */
export class OutputClosed extends Error {}

export function cannotWrite(name: string, error: unknown): Error {
  const { code, message } = error as NodeJS.ErrnoException;
  if (code === "EPIPE") return new OutputClosed();
  const causes: Record<string, string | undefined> = {
    ENOENT: "its folder does not exist",
    ENOTDIR: "a part of its path is a file",
    EISDIR: "it is a folder",
    EACCES: "permission is denied",
    ENOSPC: "the disk is full",
  };
  return new InputError(
    `Cannot write ${name}: ${causes[code ?? ""] ?? message}.`,
    "Choose another place with -o.",
  );
}

/** Standard output, or a file that appears only once it is complete. */
export class Output {
  private readonly stream: Writable = process.stdout;
  private readonly move?: { from: string; to: string };

  constructor(private readonly path?: string) {
    if (path !== undefined) {
      try {
        const existing = statSync(path, { throwIfNoEntry: false });
        if (!existing || existing.isFile()) {
          const to = existing ? realpathSync(path) : path;
          const move = (this.move = { from: `${to}.${process.pid}.part`, to });
          process.on("exit", () => rmSync(move.from, { force: true }));
        }
        this.stream = createWriteStream("", { fd: openSync(this.move?.from ?? path, "w") });
      } catch (error) {
        throw cannotWrite(path, error);
      }
    }
    // Each write reports its own error.
    this.stream.on("error", () => {});
  }

  get isTerminal(): boolean {
    return this.stream === process.stdout && process.stdout.isTTY;
  }

  write(data: string | Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      this.stream.write(data, (error) =>
        error ? reject(cannotWrite(this.path ?? "the output", error)) : resolve(),
      );
    });
  }

  async commit(): Promise<void> {
    if (this.stream !== process.stdout) await finished(this.stream.end());
    if (this.move) renameSync(this.move.from, this.move.to);
  }
}
