import { quoted } from "../../base/shell.ts";

interface Option {
  name: string;
  value?: string;
}

/** The options of `perf record` that take a value: the short names, and the long ones that have none. */
const SHORT_NAMES: Record<string, string | undefined> = {
  "--event": "-e",
  "--count": "-c",
  "--cpu": "-C",
  "--delay": "-D",
  "--freq": "-F",
  "--cgroup": "-G",
  "--branch-filter": "-j",
  "--clockid": "-k",
  "--mmap-pages": "-m",
  "--output": "-o",
  "--pid": "-p",
  "--realtime": "-r",
  "--tid": "-t",
  "--uid": "-u",
};
const WITH_VALUE = new Set([
  ...Object.values(SHORT_NAMES),
  ..."filter call-graph max-size control affinity mmap-flush synth vmlinux proc-map-timeout num-thread-synthesize switch-max-files switch-output-event"
    .split(" ")
    .map((name) => `--${name}`),
]);
const FLAGS: Record<string, string | undefined> = { "--timestamp": "-T", "--all-cpus": "-a" };
/** Their value, if they have one, is the rest of their word. */
const ATTACHED = "SzI";
const TRACE_EVENT = /\b(cs_etm|arm_spe\w*)\/([^/]*)\/(\w*)/g;

/** A `perf record` command line, which can be changed. */
export class RecordCommand {
  constructor(
    private options: Option[] = [],
    private readonly workload: readonly string[] = [],
  ) {}

  /** `words` are as the capture has them. */
  static parse(words: readonly string[]): RecordCommand | undefined {
    if (!words.includes("record")) return undefined;
    const rest = words.slice(words.indexOf("record") + 1).reverse();
    const options: Option[] = [];
    while (rest.at(-1)?.startsWith("-")) {
      const word = rest.pop() ?? "";
      if (word === "--") break;
      const isLong = word.startsWith("--");
      const [spelled] = isLong ? word.split("=", 1) : [word.slice(0, 2)];
      const name = SHORT_NAMES[spelled] ?? FLAGS[spelled] ?? spelled;
      const attached = word.slice(spelled.length + Number(isLong));
      if (WITH_VALUE.has(name)) options.push({ name, value: attached || rest.pop() });
      else if (!attached) options.push({ name });
      else if (isLong || ATTACHED.includes(word[1])) options.push({ name: word });
      else {
        options.push({ name });
        rest.push(`-${attached}`);
      }
    }
    return new RecordCommand(options, rest.reverse());
  }

  has(name: string): boolean {
    return this.options.some((option) => option.name === name);
  }

  given(name: string): string | undefined {
    return this.options.findLast((option) => option.name === name)?.value;
  }

  add(name: string, value?: string): this {
    this.options.push({ name, value });
    return this;
  }

  remove(...names: string[]): this {
    this.options = this.options.filter(({ name }) => !names.includes(name));
    return this;
  }

  set(name: string, value?: string): this {
    return this.remove(name).add(name, value);
  }

  /** Sets terms of the trace events. One without a value is taken out. */
  terms(changes: Record<string, number | undefined>): this {
    return this.rewrite((pmu, terms, modifiers) => {
      const kept = terms.split(",").filter((term) => term && !Object.hasOwn(changes, term.split("=")[0]));
      const added = Object.entries(changes).flatMap(([name, value]) =>
        value === undefined ? [] : [`${name}=${value}`],
      );
      return `${pmu}/${[...kept, ...added].join()}/${modifiers}`;
    });
  }

  userOnly(): this {
    return this.rewrite((pmu, terms, modifiers) => `${pmu}/${terms}/${modifiers.replace(/[ukh]/g, "")}u`);
  }

  /** Makes the data buffer or the trace buffer four times as large, and at least `minMiB`. */
  enlarge(buffer: "data" | "trace", minMiB: number): this {
    const sizes = [...(this.given("-m")?.split(",") ?? []), "", ""].slice(0, 2);
    const index = Number(buffer === "trace");
    const [, count = 0, unit = ""] = /^(\d{1,12})([BKMG]?)$/.exec(sizes[index]) ?? [];
    const bytes = Number(count) * (unit ? 1024 ** "BKMG".indexOf(unit) : 4096);
    sizes[index] = `${2 ** Math.ceil(Math.log2(Math.max(minMiB, (4 * bytes) / 2 ** 20)))}M`;
    return this.set("-m", sizes.join().replace(/,$/, ""));
  }

  toString(): string {
    const options = this.options.flatMap(({ name, value }) => (value === undefined ? [name] : [name, value]));
    const workload = this.workload.length ? ["--", ...this.workload] : [];
    return ["perf", "record", ...options, ...workload].map(quoted).join(" ");
  }

  private rewrite(change: (pmu: string, terms: string, modifiers: string) => string): this {
    for (const option of this.options.filter(({ name }) => name === "-e"))
      option.value = option.value?.replace(TRACE_EVENT, (_, ...parts: [string, string, string]) =>
        change(...parts),
      );
    return this;
  }
}
