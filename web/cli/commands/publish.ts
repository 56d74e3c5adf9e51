import {
  constants,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import * as v from "valibot";
import { InputError } from "../../base/input-error.ts";
import { quoted } from "../../base/shell.ts";
import type { Host } from "../../io/host.ts";
import { fileAt } from "../../io/node/files.ts";
import { readBundle } from "../../share/bundle/read.ts";
import { bundledName } from "../../share/bundle/write.ts";
import { BUNDLE_SUFFIX, type Published, PUBLISHED, PUBLISHED_INDEX, safeName } from "../../share/site.ts";
import type { SharingOptions } from "../options.ts";
import { cannotWrite, Output } from "../output.ts";
import { permissionsOf } from "../own-inputs.ts";
import { type Run, runOnCapture } from "../run.ts";
import { describe, planOf } from "./bundle.ts";

/** A lock is held for as long as copying the page takes. */
const ABANDONED_LOCK_MS = 60_000;
const LOCK_POLL_MS = 20;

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

/** Another `publish` can work on the same folder, so the page and the index change under a lock. */
async function withLock(folder: string, work: () => Promise<void>): Promise<void> {
  const lock = join(folder, `${PUBLISHED_INDEX}.lock`);
  for (;;) {
    try {
      mkdirSync(lock);
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EEXIST") throw error;
    }
    const age = Date.now() - (statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now());
    if (age > ABANDONED_LOCK_MS) rmSync(lock, { recursive: true, force: true });
    await setTimeout(LOCK_POLL_MS);
  }
  const release = (): void => rmSync(lock, { recursive: true, force: true });
  process.on("exit", release);
  try {
    await work();
  } finally {
    process.off("exit", release);
    release();
  }
}

/** Links to it may have been sent, so what it holds is carried over into the bundle that replaces it. */
async function carryOver(run: Run, target: string): Promise<Run> {
  const size = statSync(target, { throwIfNoEntry: false })?.size;
  const earlier = size ? await readBundle(run.host, fileAt(target, size)).catch(() => undefined) : undefined;
  if (earlier?.fingerprint !== run.capture.info.fingerprint) return run;
  await run.capture.programFiles.addBundledAsFallback(earlier);
  return {
    ...run,
    bundle: { view: run.bundle?.view || earlier.view, note: run.bundle?.note || earlier.note },
  };
}

async function addBundle(
  host: Host,
  path: string,
  folder: string,
  options: SharingOptions,
): Promise<Published> {
  let published: Published | undefined;
  await runOnCapture(host, path, { ...options, output: undefined }, async (run) => {
    const { fingerprint, traceName } = run.capture.info;
    const name = bundledName(run.capture, options.anonymous);
    const file = `${safeName(name)}-${fingerprint.slice(0, 8)}${BUNDLE_SUFFIX}`;
    const target = join(folder, dirname(PUBLISHED_INDEX), file);
    const plan = await planOf(await carryOver(run, target), options);
    const { note } = plan.contents;
    const output = new Output(target);
    output.derivesFrom(permissionsOf(path, run.capture));
    const changed = await plan.write((bytes) => output.write(bytes), run.control);
    await output.commit();
    console.error(`sightline: wrote ${target}: ${describe(plan, changed)}`);
    if (!(statSync(target).mode & constants.S_IROTH))
      console.error(
        `  Like its capture, it is not readable by everyone. A web server may need \`chmod a+r ${quoted(target)}\`.`,
      );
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
  // Nothing is written into a folder that is refused.
  publishedIn(folder, site);
  try {
    mkdirSync(join(folder, dirname(PUBLISHED_INDEX)), { recursive: true });
    await withLock(folder, async () => {
      await writeIndex(folder, publishedIn(folder, site));
      cpSync(site, folder, { recursive: true, filter: (from) => from !== join(site, PUBLISHED_INDEX) });
    });
  } catch (error) {
    throw error instanceof InputError ? error : cannotWrite(folder, error);
  }
  for (const path of paths) {
    const added = await addBundle(host, path, folder, options);
    await withLock(folder, () =>
      writeIndex(folder, [...publishedIn(folder, site).filter(({ file }) => file !== added.file), added]),
    );
  }
  console.error(`sightline: the site is in ${folder}. Copy it to any folder of any web server.`);
}
