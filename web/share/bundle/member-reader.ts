// Gives access to the members (the files) of a bundle, the zip file that holds a capture with its binaries
// and sources. Members are stored without compression, so each is a range of the bundle's bytes, and can be
// read without unpacking. The start of that range is looked up only when the member is needed, because for a
// bundle on a web server that takes a request.

import type { FileEntry } from "@zip.js/zip.js";
import { getOrAdd } from "../../base/collections.ts";
import { InputError } from "../../base/input-error.ts";
import { matchesChecksum, findZipDataOffset } from "../../io/archives/zip.ts";
import { readRange } from "../../io/byte-source.ts";
import type { FileRef, Platform } from "../../io/platform.ts";
import { MANIFEST_NAME } from "../../symbols/file-kinds.ts";
import { damagedBundleError } from "./manifest.ts";

/** The compression method "stored" of the zip format (PKWARE's APPNOTE.TXT, "compression method"). */
const METHOD_STORED = 0;
const MAX_CHECKSUMMED_BYTES = 256 << 20;

export class MemberReader {
  private readonly locatedMembers = new Map<string, Promise<FileRef>>();

  constructor(
    private readonly platform: Platform,
    private readonly bundle: FileRef,
    /** The zip's central directory, by the members' names. */
    readonly entries: Map<string, FileEntry>,
  ) {}

  /** Returns a member as a file. Rejects with an InputError if it is missing, compressed or damaged. */
  file(name: string): Promise<FileRef> {
    const member = getOrAdd(this.locatedMembers, name, () => this.locate(name));
    // A failure is not remembered, because a request to a server can succeed the next time.
    member.catch(() => this.locatedMembers.delete(name));
    return member;
  }

  /** Reads a whole member into memory. A member that is larger than `maxBytes` is reported as damage. */
  async read(name: string, maxBytes: number): Promise<Uint8Array<ArrayBuffer>> {
    const size = this.entries.get(name)?.uncompressedSize ?? 0;
    if (size > maxBytes) throw damagedBundleError(this.bundle.name, `${name} is larger than it can be`);
    const member = await this.file(name);
    return readRange(this.platform.open(member), 0, member.size);
  }

  private async locate(name: string): Promise<FileRef> {
    const { bundle } = this;
    const entry = this.entries.get(name);
    if (!entry) throw damagedBundleError(bundle.name, `it lacks ${name}`);
    if (entry.compressionMethod !== METHOD_STORED || entry.encrypted) {
      throw new InputError(
        `${bundle.name} has been packed again with compression, so it cannot be read by ranges.`,
        "Use the bundle as Sightline made it, or unpack it and open the folders in it.",
      );
    }
    const size = entry.uncompressedSize;
    const start = await findZipDataOffset(this.platform.open(bundle), entry);
    if (start === undefined || (this.shouldVerify(name, size) && !(await matchesChecksum(entry)))) {
      throw damagedBundleError(bundle.name, `${name} does not match its checksum`);
    }
    return { ...bundle, name, start: bundle.start + start, size };
  }

  /**
   * Checking a checksum means reading the whole member. That is skipped for a huge member, and on a server,
   * from which only the needed ranges should be fetched. The manifest, which lists the other members, is
   * always checked, because it is read whole anyway.
   */
  private shouldVerify(name: string, size: number): boolean {
    if (name === MANIFEST_NAME) return true;
    const isOnServer = "url" in this.bundle.location;
    return !isOnServer && size <= MAX_CHECKSUMMED_BYTES;
  }
}
