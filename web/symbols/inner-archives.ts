/** Archives that lie in the given folders. Unpacking is slow, so they are opened only once a binary is missing. */
import { InputError } from "../base/input-error.ts";
import type { Core } from "../core/module.ts";
import { isTooDeep, openArchive } from "../io/archives/archives.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";
import { kindOf } from "./file-kinds.ts";
import { damagedArchive } from "./given.ts";
import type { Places } from "./search-path.ts";

const ARCHIVE_NAME = /\.(tar(\.\w+)?|t[gbx]z2?|tzst|zip)$/i;
/** In each folder, the least deep ones. */
const MAX_OPENED = 20;

const depthOf = ({ name }: FileRef): number => name.split("/").length;

export class InnerArchives {
  private readonly searched = new Set<Folder>();
  private hasOpened = false;
  private opening = Promise.resolve();

  constructor(
    private readonly host: Host,
    private readonly core: Core,
    private readonly places: Places,
    private readonly notes: Finding[],
  ) {}

  /** Returns whether any has been opened, by this call or an earlier one. */
  async open(): Promise<boolean> {
    const next = this.opening.then(() => this.openNew());
    this.opening = next.catch(() => {});
    await next;
    return this.hasOpened;
  }

  private async openNew(): Promise<void> {
    // The loop also reaches the folders that it adds.
    for (const folder of this.places.given) {
      if (this.searched.has(folder)) continue;
      this.searched.add(folder);
      const archives = [...(await this.places.byName.of(folder)).values()]
        .flat()
        .filter(
          ({ name }) => ARCHIVE_NAME.test(name) && !this.places.given.some((each) => each.name === name),
        )
        .sort((a, b) => depthOf(a) - depthOf(b));
      for (const file of archives.slice(0, MAX_OPENED)) {
        const inner = await this.openOne(file);
        if (!inner) continue;
        this.hasOpened = true;
        this.places.given.push(inner);
      }
    }
  }

  /** The user has not named this archive, so a failure is a finding and no refusal. */
  private async openOne(file: FileRef): Promise<Folder | undefined> {
    try {
      if ((await kindOf(this.host, file)) !== "archive" || isTooDeep(file)) return undefined;
      const { folder, isWhole } = await openArchive(this.host, this.core, file);
      if (!isWhole) this.notes.push(damagedArchive(file.name, (await folder.list()).length));
      return folder;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      this.notes.push({ ...damagedArchive(file.name, 0), message: error.message, fix: error.fix });
      return undefined;
    }
  }
}
