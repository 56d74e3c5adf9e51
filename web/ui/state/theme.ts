import { computed, effect, signal } from "@preact/signals";
import { getOrAdd } from "../../base/collections.ts";
import { readSetting, writeSetting } from "./settings.ts";

const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", ({ matches }) => (systemIsDark.value = matches));

const chosen = signal(readSetting("theme"));
export const isDark = computed(() => (chosen.value ? chosen.value === "dark" : systemIsDark.value));
effect(() => void (document.documentElement.dataset.theme = isDark.value ? "dark" : "light"));

/** Choosing the system's theme goes back to following it. */
export function toggleTheme(): void {
  const next = isDark.value === systemIsDark.value ? (isDark.value ? "light" : "dark") : undefined;
  chosen.value = next;
  writeSetting("theme", next);
}

const colors = new Map<string, string>();

/** For canvases, which cannot use the style sheet's variables. Each is read once, since that restyles the page. */
export function themeColor(variable: string): string {
  const root = document.documentElement;
  return getOrAdd(colors, `${root.dataset.theme} ${variable}`, () =>
    getComputedStyle(root).getPropertyValue(variable),
  );
}
