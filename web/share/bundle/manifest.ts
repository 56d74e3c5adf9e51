/** The first member of a bundle, which says what the others are. docs/sharing.md describes the format. */
import * as v from "valibot";
import { InputError } from "../../base/input-error.ts";

export const BUNDLE_VERSION = 1;
export const LARGEST_MANIFEST = 16 << 20;
export const LONGEST_NOTE = 10_000;

const MANIFEST = v.object({
  version: v.literal(BUNDLE_VERSION),
  /** Of the capture as it was recorded. */
  fingerprint: v.pipe(v.string(), v.regex(/^[\da-f]{16}$/)),
  capture: v.string(),
  /** A URL's fragment. */
  view: v.string(),
  note: v.pipe(v.string(), v.maxLength(LONGEST_NOTE)),
  binaries: v.array(
    v.object({
      path: v.string(),
      buildId: v.optional(v.string()),
      /** Of JIT code, or of a library in an APK. */
      variant: v.optional(v.string()),
      members: v.array(v.string()),
      refused: v.optional(
        v.object({
          name: v.string(),
          buildId: v.optional(v.string()),
          problem: v.optional(v.object({ cause: v.string(), fix: v.string() })),
        }),
      ),
    }),
  ),
});

export type Manifest = v.InferOutput<typeof MANIFEST>;

export const SOURCES_FOLDER = "sources/";

export function damagedBundle(name: string, why: string): InputError {
  return new InputError(`The bundle ${name} is damaged: ${why}.`, "Copy it again, or ask for a new one.");
}

export function parseManifest(name: string, text: string): Manifest {
  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch {
    // The schema refuses it below.
  }
  if (v.is(v.object({ version: v.pipe(v.number(), v.gtValue(BUNDLE_VERSION)) }), json)) {
    throw new InputError(
      `A newer Sightline made ${name}: its format is version ${json.version}, and this one reads up to ${BUNDLE_VERSION}.`,
      "Update Sightline.",
    );
  }
  const parsed = v.safeParse(MANIFEST, json);
  if (!parsed.success) throw damagedBundle(name, "its list of contents cannot be read");
  return parsed.output;
}
