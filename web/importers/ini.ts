// Parses the .ini files of trace snapshots, the folders that Arm's debuggers save. No library does this job:
// the file that describes a CPU can have several `[dump]` sections, whose order matters, and the .ini
// packages on npm merge sections of one name or reject them. The most used package, `ini`, also nests section
// names that contain dots, and cuts file names at `#` and `;`.

import { splitLines } from "../io/text-files.ts";

/** Names of sections and keys are in lower case. */
export interface IniSection {
  name: string;
  entries: { key: string; value: string }[];
}

/** The sections of a file, in order. Both sections and keys can repeat. */
export type Ini = IniSection[];

/** A comment begins with `;` or `#`, at the start of a line or after white space. */
const COMMENT = /(^|\s)[;#].*/;
const SECTION_HEADER = /^\[(.*)\]$/;
const ENTRY = /^([^=]+)=(.*)$/;
/** The key of a register can be followed by details, as in `TRCIDR0(id:0x78)`. */
const KEY_DETAILS = /\(.*/;
const QUOTED_VALUE = /^"(.*)"$/;

/** Skips lines that are neither a section header nor an entry, and entries before the first section. */
export function parseIni(text: string): Ini {
  const sections: Ini = [];
  for (const rawLine of splitLines(text)) {
    const line = rawLine.replace(COMMENT, "").trim();
    const header = SECTION_HEADER.exec(line);
    const entry = ENTRY.exec(line);
    if (header) {
      sections.push({ name: header[1].trim().toLowerCase(), entries: [] });
    } else if (entry) {
      const key = entry[1].replace(KEY_DETAILS, "").trim().toLowerCase();
      const value = entry[2].trim().replace(QUOTED_VALUE, "$1");
      sections.at(-1)?.entries.push({ key, value });
    }
  }
  return sections;
}

/** Returns the entries of all sections that have this name, in any letter case. */
export function iniEntries(ini: Ini, section: string): IniSection["entries"] {
  return ini.filter(({ name }) => name === section.toLowerCase()).flatMap(({ entries }) => entries);
}

/** Returns the first value of a key. The letter case of the section and of the key does not matter. */
export function iniValue(ini: Ini, section: string, key: string): string | undefined {
  return iniEntries(ini, section).find((entry) => entry.key === key.toLowerCase())?.value;
}
