/** The files that can lie beside the page: the list that `publish` writes, and the settings of a team store. */
import * as v from "valibot";

export const PUBLISHED_INDEX = "bundles/index.json";
export const PUBLISHED = v.object({
  version: v.literal(1),
  bundles: v.array(
    v.object({
      /** Relative to the index. */
      file: v.string(),
      title: v.string(),
      trace: v.optional(v.string()),
      size: v.number(),
      note: v.optional(v.string()),
    }),
  ),
});
export type Published = v.InferOutput<typeof PUBLISHED>["bundles"][number];

export const SETTINGS_FILE = "sightline.json";
/** Both are the URLs of folders, and may be relative to the page. */
export const SETTINGS = v.object({ upload: v.optional(v.string()), download: v.optional(v.string()) });

export const BUNDLE_SUFFIX = ".sightline";

/** A name that no server, shell or URL has to escape. */
export const safeName = (name: string): string =>
  name
    .replace(/[^\w.-]+/g, "_")
    .replace(/^[.-]+/, "")
    .slice(-80) || "capture";
