// Describes the files that a web server can hold beside the page: bundles (a capture with its binaries, in
// one file), the index of them that `sightline publish` writes, and the settings that say where the page may
// upload more. The file names and all keys of both schemas are stored on users' servers, so they must keep
// their spelling.

import * as v from "valibot";

export const BUNDLE_SUFFIX = ".sightline";

/** The path of the index, relative to the page. */
export const PUBLISHED_INDEX_PATH = "bundles/index.json";

export const PUBLISHED_INDEX_SCHEMA = v.object({
  version: v.literal(1),
  bundles: v.array(
    v.object({
      /** The path of the bundle, relative to the index. */
      file: v.string(),
      title: v.string(),
      /** The name of the kind of trace that the capture holds. */
      trace: v.optional(v.string()),
      /** The size of the bundle in bytes. */
      size: v.number(),
      note: v.optional(v.string()),
    }),
  ),
});

/** One bundle's entry in the index. */
export type PublishedBundle = v.InferOutput<typeof PUBLISHED_INDEX_SCHEMA>["bundles"][number];

export const SETTINGS_FILE = "sightline.json";

/** Both values are URLs of folders, and may be relative to the page. `download` defaults to `upload`. */
export const SETTINGS_SCHEMA = v.object({ upload: v.optional(v.string()), download: v.optional(v.string()) });

const MAX_FILE_NAME_LENGTH = 80;

/** Turns a name into one that no server, shell or URL has to escape. */
export function safeFileName(name: string): string {
  const withSafeCharacters = name.replace(/[^\w.-]+/g, "_");
  // A leading dot would hide the file, and a leading dash would look like an option.
  const withSafeStart = withSafeCharacters.replace(/^[.-]+/, "");
  return withSafeStart.slice(-MAX_FILE_NAME_LENGTH) || "capture";
}
