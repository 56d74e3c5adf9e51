import { InputError } from "../../base/input-error.ts";
import type { PieceResult } from "../../core/module.ts";
import type { Host, WorkerHandle } from "../../io/host.ts";
import type { DescribedImage } from "../../symbols/symbols.ts";
import { type Assignment, type Job, PieceWorker } from "./piece-worker.ts";

/** Finds a binary and its functions. */
export type Describe = (image: number) => Promise<DescribedImage>;

/** A worker has broken down on a job, and so has the next. */
export class WorkerLost extends InputError {
  constructor(readonly reason: string) {
    super(
      `A decoder broke down on a part of the trace: ${reason}.`,
      "Free some memory, or use fewer `--jobs`. If it happens again, please report it, with the capture if you can.",
    );
  }
}

interface Member extends WorkerHandle<PieceWorker> {
  started: Promise<void>;
  isRunning?: boolean;
  died?: Error;
  /** Rejects the call that is being waited for. */
  onDeath?(error: Error): void;
  /** Of the job that it has. One that is not urgent can be told to give way. */
  job?: "urgent" | "ordinary" | "giving way";
  work?: Work;
  described: Set<number>;
}

/** One assignment, and the images that any worker has wanted for it. */
interface Work {
  assignment: Assignment;
  describe: Describe;
  known: Map<number, DescribedImage>;
}

/** Runs jobs on workers that it starts as they are needed, first come, first served. Others give way to urgent ones. */
export class Pool {
  private readonly members: Member[] = [];
  private readonly idle: Member[] = [];
  private readonly waiting: { isUrgent: boolean; take(member: Member): void }[] = [];
  private isClosed = false;
  private work?: Work;

  constructor(
    private readonly host: Host,
    public size: number,
  ) {}

  /** Starts workers ahead of their first job. */
  warm(count: number): void {
    while (this.members.length < Math.min(count, this.size)) {
      const handle = this.host.startWorker(
        () => new PieceWorker((file) => this.host.open(file)),
        this.size === 1,
      );
      const member: Member = {
        ...handle,
        started: handle.worker.start(this.host.module),
        described: new Set(),
      };
      const die = (error: Error): void => member.onDeath?.((member.died = error));
      member.onDeath = () => {};
      member.started.then(() => (member.isRunning = true), die);
      member.failure.catch((error: Error) => die(member.isRunning ? new WorkerLost(error.message) : error));
      this.members.push(member);
      this.idle.push(member);
    }
  }

  /** Later jobs are for this capture, and look their binaries up afresh. */
  assign(assignment: Assignment, describe: Describe): void {
    this.work = { assignment, describe, known: new Map() };
  }

  /** A worker that breaks down is replaced. Its memory may have filled with earlier jobs, so the job has a second try. */
  async run(job: Job, signal: AbortSignal, isUrgent = false): Promise<PieceResult> {
    try {
      return await this.attempt(job, signal, isUrgent);
    } catch (error) {
      if (error instanceof WorkerLost) return this.attempt(job, signal, isUrgent);
      throw error;
    }
  }

  close(): void {
    this.isClosed = true;
    for (const member of this.members) {
      member.onDeath?.((member.died = new Error("the capture has been closed")));
      member.stop();
    }
  }

  private async attempt(job: Job, signal: AbortSignal, isUrgent: boolean): Promise<PieceResult> {
    for (let isResumed = false; ; isResumed = true) {
      if (!this.idle.length) this.warm(this.members.length + 1);
      const member = this.idle.shift() ?? (await this.waitForMember(isUrgent, isResumed));
      const cancel = (): void => void member.worker.cancel();
      member.job = isUrgent ? "urgent" : "ordinary";
      signal.addEventListener("abort", cancel);
      try {
        const result = await new Promise<PieceResult | undefined>((resolve, reject) => {
          if (member.died) throw member.died;
          member.onDeath = reject;
          this.runOn(member, job, signal).then(resolve, reject);
        });
        if (result) return result;
      } finally {
        signal.removeEventListener("abort", cancel);
        this.release(member);
      }
    }
  }

  private waitForMember(isUrgent: boolean, isResumed: boolean): Promise<Member> {
    const busy = isUrgent && this.members.find(({ job, died }) => job === "ordinary" && !died);
    if (busy) {
      busy.job = "giving way";
      void busy.worker.cancel();
    }
    return new Promise((take) => this.waiting.splice(isResumed ? 0 : Infinity, 0, { isUrgent, take }));
  }

  private release(member: Member): void {
    member.job = undefined;
    if (member.died instanceof WorkerLost && !this.isClosed) {
      member.stop();
      this.members.splice(this.members.indexOf(member), 1);
      this.warm(this.members.length + 1);
    } else {
      this.idle.push(member);
    }
    const next = Math.max(
      0,
      this.waiting.findIndex(({ isUrgent }) => isUrgent),
    );
    if (this.idle.length) this.waiting.splice(next, 1)[0]?.take(this.idle.shift()!);
  }

  /** Has no result if it gives way. */
  private async runOn(member: Member, job: Job, signal: AbortSignal): Promise<PieceResult | undefined> {
    const { work } = this;
    if (!work) throw new Error("the pool has no capture");
    signal.throwIfAborted();
    if (member.work !== work) {
      await member.started;
      await member.worker.assign(work.assignment);
      member.work = work;
      member.described.clear();
    }
    for (;;) {
      signal.throwIfAborted();
      if (member.job === "giving way") return undefined;
      const images = [...work.known.values()].filter(({ image }) => !member.described.has(image));
      for (const { image } of images) member.described.add(image);
      const { result, wanted, crash } = await member.worker.decode(job, images);
      if (crash !== undefined) throw (member.died = new WorkerLost(crash));
      if (result) return result;
      for (const image of wanted) work.known.set(image, await work.describe(image));
    }
  }
}
