import { nameData } from "../../analyses/memory/query.ts";
import type { Control } from "../../base/control.ts";
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { aggregate } from "../aggregates.ts";
import type { QueryContext } from "../context.ts";
import { sampledEventOf, summarizeSamples } from "../summary/perf-samples.ts";
import { summarize, type Summary } from "../summary/summary.ts";
import { type Filter, filtersSamples, type ImageRange, type ResolvedFilter } from "./filter.ts";
import { functionsNamed } from "./function-names.ts";

/** A range in which nothing lies, because an empty list would let everything through. */
const NOTHING: ImageRange = { image: 0, from: 0n, until: 0n };

/** Of the ordinary samples that the filter means, or else of the trace. */
export function summarizeAny(
  context: QueryContext,
  filter: ResolvedFilter,
  control: Control,
): Promise<Summary> {
  const event = sampledEventOf(context.recording, filter.sampled);
  return event ? summarizeSamples(context, event, filter, control) : summarize(context, filter, control);
}

function refuseUnknown(what: string, wanted: readonly string[] = [], known: (string | undefined)[]): void {
  const unknown = wanted.find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const names = formatList([...new Set(known.filter((name) => name !== undefined))], 8);
  throw new InputError(
    `No ${what} named ${unknown} was seen in this capture.`,
    names ? `It has ${names}.` : "Add its binaries.",
  );
}

async function resolveCode(
  context: QueryContext,
  { functions, binaries, code, sampled }: Filter,
  control: Control,
): Promise<Partial<ResolvedFilter>> {
  if (!functions && !binaries?.length && !code?.length) return {};
  const { symbols, recording } = context;
  const all = (await summarizeAny(context, { sampled }, control)).functions;
  const pathOf = (image: number): string => recording.images[image].path;
  refuseUnknown(
    "binary",
    binaries?.filter((name) => !all.some(({ image }) => pathOf(image) === name)),
    all.map(({ binary }) => binary),
  );
  const names = new Set(all.map(({ name }) => name));
  const [exact, others] = [
    new Set(functions),
    functions?.filter((name) => !names.has(name)).flatMap((name) => functionsNamed(name, all)) ?? [],
  ];
  const rows = all
    .filter(({ id, name }) => !functions || exact.has(name) || others.includes(id))
    .filter(
      ({ binary, image }) =>
        !binaries?.length || binaries.includes(binary) || binaries.includes(pathOf(image)),
    );
  const codeRanges = [...new Set(rows.map(({ image }) => image))].flatMap(
    (image) =>
      code?.flatMap((range) => symbols.offsetsOf(image, range).map((offsets) => ({ image, ...offsets }))) ??
      [],
  );
  return {
    functionIds: rows.map(({ id }) =>
      recording.trace?.kind === "etm" && sampled === undefined ? symbols.frameOf(id) : id,
    ),
    codeRanges: code?.length ? [NOTHING, ...codeRanges] : undefined,
  };
}

async function resolveData(
  context: QueryContext,
  { data, mappings }: Filter,
  control: Control,
): Promise<Partial<ResolvedFilter>> {
  if (!data?.length && !mappings?.length) return {};
  const rows = (await aggregate(context, {}, { names: ["data"] }, control)).data.map(({ image, object }) => ({
    image,
    object,
    ...nameData(context, image, object),
  }));
  refuseUnknown(
    "variable",
    data,
    rows.map(({ symbol }) => symbol),
  );
  refuseUnknown(
    "mapping",
    mappings,
    rows.map(({ mapping }) => mapping),
  );
  const chosen = rows.filter(
    ({ symbol = "", mapping }) =>
      (!data?.length || data.includes(symbol)) && (!mappings?.length || mappings.includes(mapping)),
  );
  return {
    objects: [
      NOTHING,
      ...chosen.map(({ image, object }) => ({ image, from: BigInt(object), until: BigInt(object + 1) })),
    ],
  };
}

/** Looks names up among what the capture has seen, and refuses what cannot apply to it. */
export async function resolveFilter(
  context: QueryContext,
  filter: Filter,
  { signal }: Control,
): Promise<ResolvedFilter> {
  const { timed, trace } = context.recording;
  if (sampledEventOf(context.recording, filter.sampled) && (filtersSamples(filter) || filter.instructions)) {
    throw new InputError(
      "That filter needs SPE or trace, and these are ordinary samples.",
      "They can be filtered by time, CPU, thread, exception level, function and binary.",
    );
  }
  if (trace?.kind === "etm" && filter.times?.length && !timed) {
    throw new InputError(
      "This capture has no times to filter by.",
      "Leave the filter out, or record with `-T`.",
    );
  }
  if (trace?.kind === "etm" && filtersSamples(filter)) {
    throw new InputError(
      "That filter needs SPE samples, and this capture holds instruction trace.",
      "Trace can be filtered by time, CPU, thread, exception level, function and binary.",
    );
  }
  return {
    ...filter,
    ...(await resolveCode(context, filter, { signal })),
    ...(await resolveData(context, filter, { signal })),
  };
}
