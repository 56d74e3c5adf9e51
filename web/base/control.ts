/** How a caller follows and stops a long job. */
export interface Control {
  signal?: AbortSignal;
  /** `share` goes from 0 to 1. */
  onProgress?(share: number): void;
}

/** The control of one of several passes. */
export function passOf(control: Control, index: number, passes: number): Control {
  return { ...control, onProgress: (share) => control.onProgress?.((index + share) / passes) };
}
