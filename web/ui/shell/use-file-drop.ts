// Lets the user drop files and folders anywhere on the page. As soon as a drag enters the page, `warmEngine`
// starts the Web Worker that will analyse the files.

import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { warmEngine } from "../service/client.ts";
import { droppedFiles } from "../state/browser-files.ts";
import { receiveFiles } from "../state/files.ts";

type DragEventType = "dragenter" | "dragleave" | "dragover" | "drop";

/** Opens the files that are dropped, and returns whether files are being dragged over the page. */
export function useFileDrop(): boolean {
  // The events come for each element that the pointer enters and leaves, so they are counted.
  const enteredElements = useSignal(0);

  useEffect(() => {
    const listeners = new AbortController();
    function onFileDrag(type: DragEventType, handle: (data: DataTransfer) => void): void {
      const listener = (event: DragEvent): void => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        handle(event.dataTransfer);
      };
      addEventListener(type, listener, { signal: listeners.signal });
    }

    onFileDrag("dragenter", () => {
      if (enteredElements.value === 0) warmEngine();
      enteredElements.value++;
    });
    onFileDrag("dragleave", () => {
      enteredElements.value = Math.max(0, enteredElements.value - 1);
    });
    onFileDrag("dragover", (data) => {
      data.dropEffect = "copy";
    });
    onFileDrag("drop", (data) => {
      enteredElements.value = 0;
      receiveFiles(droppedFiles(data));
    });
    return () => listeners.abort();
  }, [enteredElements]);

  return enteredElements.value > 0;
}
