import { signal } from "@preact/signals";
import { serversIn } from "../../symbols/debuginfod.ts";

/** Storage can be forbidden, and a choice then lasts until the page is closed. */
export function readSetting(name: string): string | undefined {
  try {
    return localStorage.getItem(`sightline.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function writeSetting(name: string, value: string | undefined): void {
  try {
    if (value) localStorage.setItem(`sightline.${name}`, value);
    else localStorage.removeItem(`sightline.${name}`);
  } catch {
    // As above.
  }
}

export const debuginfodUrls = signal(serversIn(readSetting("debuginfod")));
