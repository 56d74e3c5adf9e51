// The tables of a pprof profile, which its samples refer to by ID: strings, mappings (binaries), functions
// and locations. pprof's profile.proto defines the tables. The exporter in pprof.ts fills them while it
// writes the samples. IDs count from 1 in the order of first use, and 0 means none. That order decides the
// bytes of the exported file, so the order must not change.

import {
  type FunctionInput,
  type LocationInput,
  type MappingInput,
  type ProfileInput,
  StringTable,
} from "pprof-format";
import { getOrAdd } from "../base/collections.ts";
import type { FunctionName, SymbolNames } from "../symbols/symbols.ts";

const NO_MAPPING = 0;
const MAX_ADDRESS = 2n ** 64n - 1n;

export class PprofTables {
  private readonly strings = new StringTable();
  private readonly mappings = new Map<string, MappingInput & { id: number }>();
  private readonly functions = new Map<string, FunctionInput & { id: number }>();
  private readonly locations = new Map<string, LocationInput & { id: number }>();

  stringIndex(text: string): number {
    return this.strings.dedup(text);
  }

  /**
   * Returns the ID of the location for an address in a function. The location, its function and its mapping
   * are added to the tables if they are new.
   */
  locationId(
    names: SymbolNames,
    { name, image: imageId, isPause, address = 0n }: FunctionName,
    { file = "", line = 0 }: { file?: string; line?: number } = {},
  ): number {
    // A pause (time in which the thread's own code did not run, such as a system call) is a frame that
    // belongs to no binary.
    const mappingId = isPause ? NO_MAPPING : this.mappingId(names, imageId);
    const functionId = this.functionId(mappingId, name, file);
    const location = getOrAdd(this.locations, `${functionId} ${address}`, () => ({
      id: this.locations.size + 1,
      mappingId,
      address,
      line: [{ functionId, line }],
    }));
    return location.id;
  }

  toProfileFields(): ProfileInput {
    return {
      mapping: [...this.mappings.values()],
      location: [...this.locations.values()],
      function: [...this.functions.values()],
      stringTable: this.strings,
    };
  }

  private functionId(mappingId: number, name: string, sourceFile: string): number {
    const entry = getOrAdd(this.functions, JSON.stringify([mappingId, name, sourceFile]), () => ({
      id: this.functions.size + 1,
      name: this.stringIndex(name),
      filename: this.stringIndex(sourceFile),
    }));
    return entry.id;
  }

  /**
   * Returns the mapping of an image, which is a binary or anonymous region that the capture mapped. Locations
   * have link-time addresses, so each mapping is given the whole address space. The mapping is marked as
   * having names and lines already, so that pprof does not look for the binary.
   */
  private mappingId(names: SymbolNames, imageId: number): number {
    const { path, buildId = "" } = names.identityOf(imageId);
    const mapping = getOrAdd(this.mappings, buildId || path, () => ({
      id: this.mappings.size + 1,
      memoryLimit: MAX_ADDRESS,
      filename: this.stringIndex(path),
      buildId: this.stringIndex(buildId),
      hasFunctions: true,
      hasFilenames: true,
      hasLineNumbers: true,
    }));
    return mapping.id;
  }
}
