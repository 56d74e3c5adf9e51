/** The library's view of a capture: a few methods that are kept for good, over the engine's many that are not. */
import type { Call } from "../analyses/calls/call.ts";
import { known, type Report } from "../analyses/common/columns.ts";
import { COMPARED } from "../analyses/compare/change.ts";
import { changeReport } from "../analyses/compare/columns.ts";
import { compareRuns } from "../analyses/compare/compare.ts";
import { QUERIES, REPORT_KEYS, REPORTS } from "../analyses/index.ts";
import { passOf } from "../base/control.ts";
import { type Capture, refuseUnlessDecodable, type Selected } from "../engine/index.ts";
import { exportTo } from "../export/export.ts";
import { EXPORT_FORMATS } from "../export/formats.ts";
import { checkedFilter, checkedName } from "./checks.ts";
import { bytesOf } from "./streams.ts";
import type * as Api from "./sightline.js";

const rowsOf = <Row>({ columns, rows }: Report<Row>): Api.Row[] =>
  rows.map((row) => Object.fromEntries(columns.map((column) => [column.key, column.value(row)])));

function publicCall({
  function: name,
  binary,
  tid,
  depth,
  instructions,
  start,
  duration,
  unseen,
}: Call): Api.Call {
  return { function: name, binary, tid: known(tid), depth, instructions, start, duration, unseen };
}

export class OpenCapture implements Api.Capture {
  readonly info: Api.Info;
  readonly #capture: Capture;
  readonly #closing = new AbortController();

  constructor(capture: Capture) {
    const { name, size, trace, sampled, interval, machine } = capture.info;
    this.info = {
      name,
      size,
      trace,
      events: sampled.map((event) => event.name),
      interval,
      host: machine.host,
    };
    this.#capture = capture;
  }

  static async diff(
    this: void,
    before: Api.Capture,
    after: Api.Capture,
    options: Api.DiffOptions = {},
  ): Promise<Api.Row[]> {
    if (!(before instanceof OpenCapture && after instanceof OpenCapture))
      throw new TypeError("diff takes two captures that `open` gave.");
    const by = checkedName("key of a diff", options.by ?? "function", COMPARED);
    const a = before.#select({ ...passOf(options, 0, 2), filter: options.before });
    const b = after.#select({ ...passOf(options, 1, 2), filter: options.after });
    return rowsOf(changeReport(await compareRuns(a, b, { by })));
  }

  async report(by: Api.ReportKey = "function", options?: Api.QueryOptions): Promise<Api.Row[]> {
    const make = REPORTS[checkedName("report", by, REPORT_KEYS)];
    const selected = this.#select(options);
    refuseUnlessDecodable(this.#capture, selected.filter);
    return rowsOf(await make(selected, {}));
  }

  async findings(options?: Api.Control): Promise<Api.Finding[]> {
    const { capture, control } = this.#select(options);
    await capture.summary({}, control);
    return capture
      .health()
      .findings.map(({ id, severity, message, fix }) => ({ id, severity, message, fix }));
  }

  async *samples(options?: Api.QueryOptions): AsyncGenerator<Api.Sample> {
    const { capture, filter, control } = this.#select(options);
    for await (const batch of await capture.query(QUERIES.samples, filter, {}, control)) {
      // eslint-disable-next-line @typescript-eslint/no-unused-vars -- these two are the page's
      for (const { address, offset, ...sample } of batch) {
        control.signal?.throwIfAborted();
        yield sample;
      }
    }
  }

  async *ranges(options?: Api.QueryOptions): AsyncGenerator<Api.Range> {
    const { capture, filter, control } = this.#select(options);
    for await (const batch of await capture.query(QUERIES.ranges, filter, { named: true }, control)) {
      const [cpu, pid, tid] = [batch.cpu, known(batch.pid), known(batch.tid)];
      for (let row = 0; row < batch.start.length; row++) {
        control.signal?.throwIfAborted();
        const { name, binary } = capture.names.nameOf(batch.function[row]);
        const [start, end, instructions] = [batch.start[row], batch.end[row], batch.instructions[row]];
        yield { cpu, pid, tid, start, end, instructions, function: name, binary };
      }
    }
  }

  async *calls(name?: string, options?: Api.QueryOptions): AsyncGenerator<Api.Call> {
    const { capture, filter, control } = this.#select(options);
    if (name !== undefined && typeof name !== "string")
      throw new TypeError("calls takes the name of a function, or undefined, before its options.");
    for await (const batch of await capture.query(QUERIES.allCalls, filter, { name }, control)) {
      for (const call of batch) {
        control.signal?.throwIfAborted();
        yield publicCall(call);
      }
    }
  }

  async *export(format: Api.ExportFormat, options?: Api.QueryOptions): AsyncGenerator<Uint8Array> {
    checkedName("format", format, EXPORT_FORMATS);
    yield* bytesOf((write, stopped) => exportTo(write, format, [this.#select(options, stopped)]));
  }

  close(): void {
    this.#closing.abort(new Error("The capture has been closed."));
    this.#capture.close();
  }

  #select({ filter, signal, onProgress }: Api.QueryOptions = {}, also?: AbortSignal): Selected {
    const any = AbortSignal.any([signal, also, this.#closing.signal].filter((each) => each !== undefined));
    any.throwIfAborted();
    return { capture: this.#capture, filter: checkedFilter(filter), control: { signal: any, onProgress } };
  }
}
