import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import * as v from "valibot";
import type { Host } from "../../engine/host.ts";
import { InputError } from "../../perf/source.ts";
import { BUNDLE_SUFFIX, type Published, PUBLISHED, PUBLISHED_INDEX, safeName } from "../../share/site.ts";
import type { SharingOptions } from "../options.ts";
import { cannotWrite, Output } from "../output.ts";
import { runOnCapture } from "../run.ts";
import { describe, planOf } from "./bundle.ts";

/** What has been published there before. A folder with another site in it is refused. */
function publishedIn(folder: string, site: string): Published[] {
  const index = join(folder, PUBLISHED_INDEX);
  if (!existsSync(index)) {
    const clash = readdirSync(site).find(
      (name) => name !== dirname(PUBLISHED_INDEX) && existsSync(join(folder, name)),
    );
    if (!clash) return [];
    throw new InputError(
      `${join(folder, clash)} is not Sightline's, and would be lost.`,
      "Choose another folder with -o.",
    );
  }
  try {
    return v.parse(PUBLISHED, JSON.parse(readFileSync(index, "utf8"))).bundles;
  } catch {
    throw new InputError(
      `${index} is damaged, or a newer Sightline wrote it.`,
      "Update Sightline, or choose another folder with -o.",
    );
  }
}

async function writeIndex(folder: string, bundles: Published[]): Promise<void> {
  const output = new Output(join(folder, PUBLISHED_INDEX));
  await output.write(`${JSON.stringify({ version: 1, bundles }, null, 2)}\n`);
  await output.commit();
}

async function addBundle(
  host: Host,
  path: string,
  folder: string,
  options: SharingOptions,
): Promise<Published> {
  let published: Published | undefined;
  await runOnCapture(host, path, { ...options, output: undefined }, async (run) => {
    const plan = await planOf(run, options);
    const { fingerprint, traceName } = run.capture.info;
    const { name, note } = plan.contents;
    const file = `${safeName(name)}-${fingerprint.slice(0, 8)}${BUNDLE_SUFFIX}`;
    const target = join(folder, dirname(PUBLISHED_INDEX), file);
    const output = new Output(target);
    const changed = await plan.write((bytes) => output.write(bytes), run.control);
    await output.commit();
    console.error(`sightline: wrote ${target}: ${describe(plan, changed)}`);
    // The name of a bundle, or of a capture's folder, tells one perf.data from the next.
    const given = run.bundle
      ? basename(path, BUNDLE_SUFFIX)
      : name === "perf.data" && dirname(path) !== "."
        ? `${basename(dirname(resolve(path)))}/${name}`
        : name;
    const title = options.anonymous || path === "-" ? name : given;
    published = { file, title, trace: traceName, size: statSync(target).size, note: note || undefined };
  });
  return published!;
}

/** It adds to what is there, so links that have been sent keep working. */
export async function publish(
  host: Host,
  site: string,
  paths: string[],
  folder: string,
  options: SharingOptions,
): Promise<void> {
  let bundles = publishedIn(folder, site);
  try {
    mkdirSync(join(folder, dirname(PUBLISHED_INDEX)), { recursive: true });
    await writeIndex(folder, bundles);
    cpSync(site, folder, { recursive: true, filter: (from) => from !== join(site, PUBLISHED_INDEX) });
  } catch (error) {
    throw error instanceof InputError ? error : cannotWrite(folder, error);
  }
  for (const path of paths) {
    const added = await addBundle(host, path, folder, options);
    bundles = [...bundles.filter(({ file }) => file !== added.file), added];
    await writeIndex(folder, bundles);
  }
  console.error(`sightline: the site is in ${folder}. Copy it to any folder of any web server.`);
}
