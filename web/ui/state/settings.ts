// The user's settings, such as the theme, which the page keeps in localStorage. A browser can forbid that
// storage, and a setting then lasts until the page is closed.

import { signal } from "@preact/signals";
import { parseServerUrls } from "../../symbols/debuginfod.ts";

export function readSetting(name: string): string | undefined {
  try {
    return localStorage.getItem(`sightline.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

/** An empty or undefined value removes the setting. */
export function writeSetting(name: string, value: string | undefined): void {
  try {
    if (value) localStorage.setItem(`sightline.${name}`, value);
    else localStorage.removeItem(`sightline.${name}`);
  } catch {
    // The browser forbids the storage, so the setting is not saved.
  }
}

/** The debuginfod servers that the user has chosen to fetch binaries from. */
export const debuginfodUrls = signal(parseServerUrls(readSetting("debuginfod")));
