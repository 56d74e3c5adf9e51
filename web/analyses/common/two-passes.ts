// Divides the progress bar of a query that goes over the trace twice.

import { type Control, controlForPass } from "../../base/control.ts";

/** Returns a control for each pass. Each is cancelled with `control`, and fills half of its progress. */
export function twoPasses(control: Control): [first: Control, second: Control] {
  return [controlForPass(control, 0, 2), controlForPass(control, 1, 2)];
}
