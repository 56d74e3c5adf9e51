import { linesOf } from "../symbols/symbol-lists.ts";

/** Names of sections and keys are in lower case. Both can repeat, so they are lists. */
export type Ini = { name: string; entries: [key: string, value: string][] }[];

/** A key loses what follows it in brackets, such as a register's `(id:0x80)`. */
export function parseIni(text: string): Ini {
  const ini: Ini = [];
  for (const line of linesOf(text).map((each) => each.replace(/(^|\s)[;#].*/, "").trim())) {
    const [, name] = /^\[(.*)\]$/.exec(line) ?? [];
    const [, key, value] = /^([^=]+)=(.*)$/.exec(line) ?? [];
    if (name !== undefined) ini.push({ name: name.trim().toLowerCase(), entries: [] });
    else if (key)
      ini
        .at(-1)
        ?.entries.push([
          key.replace(/\(.*/, "").trim().toLowerCase(),
          value.trim().replace(/^"(.*)"$/, "$1"),
        ]);
  }
  return ini;
}

export function entriesOf(ini: Ini, section: string): [key: string, value: string][] {
  return ini.filter(({ name }) => name === section.toLowerCase()).flatMap(({ entries }) => entries);
}

export function valueOf(ini: Ini, section: string, key: string): string | undefined {
  return entriesOf(ini, section).find(([own]) => own === key.toLowerCase())?.[1];
}
