// Parses and compares versions of Linux, on which the behaviour of the SPE and CoreSight drivers depends.

export type KernelVersion = readonly [major: number, minor: number];

/** Parses a release such as "6.8.0-31-generic". It returns undefined if the text begins with no version. */
export function parseKernelVersion(release: string | undefined): KernelVersion | undefined {
  const match = /^(\d+)\.(\d+)/.exec(release ?? "");
  return match ? [Number(match[1]), Number(match[2])] : undefined;
}

/** An unknown kernel is taken to be a current one. */
export function isKernelBefore(kernel: KernelVersion | undefined, major: number, minor: number): boolean {
  if (!kernel) return false;
  const [kernelMajor, kernelMinor] = kernel;
  return kernelMajor < major || (kernelMajor === major && kernelMinor < minor);
}
