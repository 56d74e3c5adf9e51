// Lets a caller follow the progress of a long job, such as a query or a download, and cancel it.

export interface Control {
  signal?: AbortSignal;
  /** Is called with the share of the job that is done, from 0 to 1. */
  onProgress?(share: number): void;
}

/** Returns the control for pass number `index` (from 0) of a job, so that each pass fills an equal part of its progress. */
export function controlForPass(control: Control, index: number, passCount: number): Control {
  return { ...control, onProgress: (share) => control.onProgress?.((index + share) / passCount) };
}
