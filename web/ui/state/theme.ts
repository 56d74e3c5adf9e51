import { computed, effect, signal } from "@preact/signals";

const KEY = "sightline.theme";
const system = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = signal(system.matches);
system.addEventListener("change", ({ matches }) => (systemIsDark.value = matches));

/** Storage can be forbidden, and the choice then lasts until the page is closed. */
function withStorage<Result>(use: (storage: Storage) => Result): Result | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

const chosen = signal(withStorage((storage) => storage.getItem(KEY)));
export const isDark = computed(() => (chosen.value ? chosen.value === "dark" : systemIsDark.value));
effect(() => void (document.documentElement.dataset.theme = isDark.value ? "dark" : "light"));

/** Choosing the system's theme goes back to following it. */
export function toggleTheme(): void {
  const next = isDark.value === systemIsDark.value ? (isDark.value ? "light" : "dark") : null;
  chosen.value = next;
  withStorage((storage) => (next ? storage.setItem(KEY, next) : storage.removeItem(KEY)));
}

/** For canvases, which cannot use the style sheet's variables themselves. */
export function colorOf(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(variable);
}
