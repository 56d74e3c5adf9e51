// The work behind the Share dialog's buttons that pack the capture (the open perf.data) into a bundle, one
// file that holds the capture with its binaries and the current tab and filter. The bundle is saved as it is
// or inside an HTML page, or uploaded to the team's store, a web server that accepts PUT. Both exported
// functions return the work without starting it. use-task.ts runs the work when a button is clicked, and
// shows its progress.

import { proxy } from "comlink";
import { formatList } from "../../../base/format.ts";
import { type TeamStore, uploadBundle } from "../../../share/browser/upload.ts";
import type { BundleOptions } from "../../../share/bundle/write.ts";
import { download } from "../../components/saving.ts";
import type { BundleTarget, WrittenBundle } from "../../service/bundle-methods.ts";
import { callEngine } from "../../service/client.ts";
import { linkTo } from "./share-option.tsx";
import type { TaskContext, TaskWork } from "./use-task.ts";

/** A larger bundle is written straight to its file, in browsers that can do that. */
const MAX_BLOB_BYTES = 1e9;

/** The part of the File System Access API that only some browsers have. */
interface WithSaveFilePicker {
  showSaveFilePicker?: (options: { suggestedName: string }) => Promise<FileSystemFileHandle>;
}

function packBundle(
  context: TaskContext,
  options: BundleOptions,
  target: BundleTarget,
): Promise<WrittenBundle> {
  // The engine, a Web Worker, does the packing. Comlink's `proxy` lets it call back from there.
  const onProgress = proxy(context.beginStep("Packing"));
  return callEngine((engine) => engine.makeBundle(options, target, onProgress));
}

/** If the user asked to remove the host name, this names the other files in the bundle that held it too. */
function anonymizedRemark({ anonymizedMembers }: WrittenBundle): string {
  return anonymizedMembers.length
    ? ` The host name was also overwritten in ${formatList(anonymizedMembers)}.`
    : "";
}

/**
 * Saves a bundle of about `size` bytes. If `page`, the HTML of Sightline as a single file, is given, the
 * bundle is saved inside that HTML.
 */
export function saveBundle(options: BundleOptions, fileName: string, size: number, page?: string): TaskWork {
  return async (context) => {
    const handle =
      size > MAX_BLOB_BYTES
        ? await (window as WithSaveFilePicker).showSaveFilePicker?.({ suggestedName: fileName })
        : undefined;
    const bundle = await packBundle(context, options, { page, handle });
    if (bundle.blob) download(fileName, new Blob([bundle.blob], { type: "application/octet-stream" }));
    return { message: `Saved as ${handle?.name ?? fileName}.${anonymizedRemark(bundle)}` };
  };
}

export function uploadToStore(options: BundleOptions, name: string, store: TeamStore): TaskWork {
  return async (context) => {
    // With no file as its target, the bundle is returned as a Blob.
    const bundle = await packBundle(context, options, {});
    const control = { signal: context.signal, onProgress: context.beginStep("Uploading") };
    const url = await uploadBundle(store, name, bundle.blob!, control);
    return { message: `Uploaded.${anonymizedRemark(bundle)}`, link: linkTo({ source: { url } }) };
  };
}
