// Parses a list of CPUs as Linux spells it in sysfs and perf stores it in a capture, such as "0-3,8".

const MAX_CPUS = 1 << 16;
const CPU_OR_RANGE = /(\d{1,5})(?:-(\d{1,5}))?/g;

/** Throws a RangeError if the list names more CPUs than any machine has. */
export function parseCpuList(text: string): number[] {
  const cpus: number[] = [];
  for (const [, first, last = first] of text.matchAll(CPU_OR_RANGE)) {
    for (let cpu = Number(first); cpu <= Number(last); cpu++) cpus.push(cpu);
    if (cpus.length > MAX_CPUS) throw new RangeError("not a list of CPUs");
  }
  return cpus;
}
