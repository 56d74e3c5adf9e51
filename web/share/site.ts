// A site is a copy of Sightline's page on a user's web server. This file describes what a site can hold
// beside the page: bundles (a capture with its binaries, in one file), the index of those bundles, which
// `sightline publish` writes, and the settings that say where the page may upload more bundles. The file
// names and all keys of both schemas are stored on users' servers, so they must keep their spelling.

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
      /** The publisher's message to whoever opens the bundle. */
      note: v.optional(v.string()),
    }),
  ),
});

/** One bundle's entry in the index. */
export type PublishedBundle = v.InferOutput<typeof PUBLISHED_INDEX_SCHEMA>["bundles"][number];

export const SETTINGS_FILE = "sightline.json";

/**
 * `upload` is the URL of the folder that the page PUTs bundles into. `download` is the URL of the folder that
 * serves those bundles, and defaults to `upload`. Both may be relative to the page.
 */
export const SETTINGS_SCHEMA = v.object({ upload: v.optional(v.string()), download: v.optional(v.string()) });

const MAX_FILE_NAME_LENGTH = 80;

/** Turns a name into one that no server, shell or URL has to escape. */
export function safeFileName(name: string): string {
  const withSafeCharacters = name.replace(/[^\w.-]+/g, "_");
  // A leading dot would hide the file, and a leading dash would look like an option.
  const withSafeStart = withSafeCharacters.replace(/^[.-]+/, "");
  return withSafeStart.slice(-MAX_FILE_NAME_LENGTH) || "capture";
}
