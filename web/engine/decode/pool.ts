import { InputError } from "../../perf/source.ts";
import type { PieceResult } from "../core.ts";
import type { Host, WorkerHandle } from "../host.ts";
import type { Assignment, DescribedImage, Job } from "./piece-worker.ts";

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

interface Member extends WorkerHandle {
  started: Promise<void>;
  isRunning?: boolean;
  died?: Error;
  /** Rejects the call that is being waited for. */
  onDeath?(error: Error): void;
  work?: Work;
  described: Set<number>;
}

/** One assignment, and the images that any worker has wanted for it. */
interface Work {
  assignment: Assignment;
  describe: Describe;
  known: Map<number, DescribedImage>;
}

/** Runs jobs on workers that it starts as they are needed, first come, first served, but for the urgent ones. */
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
      const handle = this.host.startWorker(this.size === 1);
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
    if (!this.idle.length) this.warm(this.members.length + 1);
    const member =
      this.idle.shift() ?? (await new Promise<Member>((take) => this.waiting.push({ isUrgent, take })));
    const cancel = (): void => void member.worker.cancel();
    signal.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        if (member.died) throw member.died;
        member.onDeath = reject;
        this.runOn(member, job, signal).then(resolve, reject);
      });
    } finally {
      signal.removeEventListener("abort", cancel);
      this.release(member);
    }
  }

  private release(member: Member): void {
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

  private async runOn(member: Member, job: Job, signal: AbortSignal): Promise<PieceResult> {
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
      const images = [...work.known.values()].filter(({ image }) => !member.described.has(image));
      for (const { image } of images) member.described.add(image);
      const { result, wanted, crash } = await member.worker.decode(job, images);
      if (crash !== undefined) throw (member.died = new WorkerLost(crash));
      if (result) return result;
      for (const image of wanted) work.known.set(image, await work.describe(image));
    }
  }
}
