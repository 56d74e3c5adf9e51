// The light or dark theme. The page follows the system's theme until the user chooses the other one. The
// theme's name goes into `data-theme` on the root element, by which the style sheets choose their colours.

import { computed, effect, signal } from "@preact/signals";
import { getOrAdd } from "../../base/collections.ts";
import { readSetting, writeSetting } from "./settings.ts";

const darkThemeQuery = matchMedia("(prefers-color-scheme: dark)");
const isSystemDark = signal(darkThemeQuery.matches);
darkThemeQuery.addEventListener("change", ({ matches }) => {
  isSystemDark.value = matches;
});

/** This is undefined while the page follows the system. */
const chosenTheme = signal(readSetting("theme"));

export const isDark = computed(() => (chosenTheme.value ? chosenTheme.value === "dark" : isSystemDark.value));

effect(() => {
  document.documentElement.dataset.theme = isDark.value ? "dark" : "light";
});

/** Switches between light and dark. If the new theme is the system's, the page follows the system again. */
export function toggleTheme(): void {
  const otherTheme = isDark.value ? "light" : "dark";
  const isLeavingSystemTheme = isDark.value === isSystemDark.value;
  chosenTheme.value = isLeavingSystemTheme ? otherTheme : undefined;
  writeSetting("theme", chosenTheme.value);
}

/**
 * Each colour is read once for each theme, because reading it makes the browser work out the page's styles.
 */
const colorCache = new Map<string, string>();

/**
 * Returns the colour of a CSS variable such as `--text`, for a canvas, which cannot use the variable itself.
 */
export function themeColor(variable: string): string {
  const root = document.documentElement;
  return getOrAdd(colorCache, `${root.dataset.theme} ${variable}`, () =>
    getComputedStyle(root).getPropertyValue(variable),
  );
}
