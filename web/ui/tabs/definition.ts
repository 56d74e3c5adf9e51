// What a tab of the page declares about itself, in the index.ts of its folder.

import type { JSX } from "preact";
import type { Capability } from "../../engine/index.ts";
import type { Tab } from "../../share/view.ts";
import type { OpenCapture, ProgressiveResult } from "../state/capture.ts";

interface TabLabel {
  /** The tab's name in the URL. */
  id: Tab;
  title: string;
}

/** A tab about the capture as a file. Every capture has it, even if nothing in it can be decoded. */
export interface CaptureTab extends TabLabel {
  shows: "capture";
  Body: (props: { info: OpenCapture }) => JSX.Element;
}

/** A tab about the trace or samples that pass the filter. Its body is drawn once there are some. */
export interface SelectionTab extends TabLabel {
  shows: "selection";
  /**
   * The tab is offered only if the capture's data has this capability, which is something that the data can
   * tell, such as call stacks or latencies. Undefined means that any data will do.
   */
  needs?: Capability;
  /** Whether the body is drawn even if nothing passes the filter, or nothing could be decoded. */
  showsEmptySelection?: boolean;
  /** `result` has the counts of what passes the filter. It is updated while decoding goes on. */
  Body: (props: { result: ProgressiveResult }) => JSX.Element;
}

export type TabDefinition = CaptureTab | SelectionTab;
