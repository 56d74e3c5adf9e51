import {
  chmodSync,
  createWriteStream,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
} from "node:fs";
import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { InputError } from "../base/input-error.ts";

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

const [OWNER, GROUP, OTHERS] = [0o600, 0o060, 0o006];

/** The permissions of a new file, for no one who cannot read all of `originals`. */
function modeFor({ gid }: Stats, originals: readonly Stats[]): number {
  const allows = (original: Stats): number =>
    original.mode & 0o004 ? GROUP | OTHERS : original.mode & 0o040 && original.gid === gid ? GROUP : 0;
  return originals.reduce((mode, original) => mode & (OWNER | allows(original)), 0o666 & ~process.umask());
}

/** Standard output, or a file that appears only once it is complete. */
export class Output {
  private readonly stream: Writable = process.stdout;
  private readonly move?: { from: string; to: string };
  private readonly originals: Stats[] = [];

  constructor(readonly path?: string) {
    if (path !== undefined) {
      try {
        const existing = statSync(path, { throwIfNoEntry: false });
        if (!existing || existing.isFile()) {
          const to = existing ? realpathSync(path) : path;
          const move = (this.move = { from: `${to}.${process.pid}.part`, to });
          if (existing) this.originals.push(existing);
          process.on("exit", () => rmSync(move.from, { force: true }));
        }
        this.stream = createWriteStream("", { fd: openSync(this.move?.from ?? path, "w", OWNER) });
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

  /** The file will be no more readable than these, nor than the one that it replaces. */
  derivesFrom(originals: readonly Stats[]): void {
    this.originals.push(...originals);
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
    if (!this.move) return;
    chmodSync(this.move.from, modeFor(statSync(this.move.from), this.originals));
    renameSync(this.move.from, this.move.to);
  }
}
