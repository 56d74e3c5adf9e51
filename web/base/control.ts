// Defines the Control, an object that a caller passes to a long job, such as a query or a download, to follow
// its progress and to cancel it.

export interface Control {
  signal?: AbortSignal;
  /** Is called with the share of the job that is done, from 0 to 1. */
  onProgress?: (share: number) => void;
}

/**
 * Returns the control for one pass of a job that goes over its input `passCount` times. `index` counts from
 * 0. Each pass fills an equal part of the job's progress.
 */
export function controlForPass(control: Control, index: number, passCount: number): Control {
  return { ...control, onProgress: (share) => control.onProgress?.((index + share) / passCount) };
}
