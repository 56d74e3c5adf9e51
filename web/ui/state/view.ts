/** The view lives in the URL's fragment, so that Back, reload and links work. */
import { computed, signal } from "@preact/signals";
import { decodeView, encodeView, type Tab, type View } from "../../share/view.ts";
import { reportError } from "./notices.ts";

function read(): View {
  const { view, problem } = decodeView(location.hash);
  if (problem) reportError(problem);
  return view;
}

export const view = signal(read());
addEventListener("hashchange", () => (view.value = read()));

/** Changes only when the filter does, which the view as a whole does more often. */
const filterKey = computed(() => encodeView({ filter: view.value.filter }));
export const filter = computed(() => decodeView(filterKey.value).view.filter);

export const sampledEvent = computed(() => view.value.sampled);

export function hrefOf(next: View): string {
  return `#${encodeView(next)}`;
}

/** Typing and the like `replace` the last step of the history. */
export function navigate(next: View, { replace = false } = {}): void {
  if (encodeView(next) === encodeView(view.peek())) return;
  const url = encodeView(next) ? hrefOf(next) : location.pathname + location.search;
  if (replace) history.replaceState(null, "", url);
  else history.pushState(null, "", url);
  view.value = decodeView(location.hash).view;
}

/** The present view with some changes. */
export function viewWith(changes: View): View {
  return { ...view.value, ...changes };
}

export function viewWithFilter(changes: View["filter"]): View {
  return viewWith({ filter: { ...view.value.filter, ...changes } });
}

/** The selection and what is compared go along to another tab; a search or a zoom does not. */
export function viewOfTab(tab: Tab, settings: View = {}): View {
  const { source, fingerprint, sampled, filter, lanes, estimate, lineSize, axis } = view.value;
  const { against, before, swapped, normalize } = view.value;
  const compared = { against, before, swapped, normalize };
  return {
    source,
    fingerprint,
    sampled,
    filter,
    lanes,
    estimate,
    lineSize,
    axis,
    ...compared,
    tab,
    ...settings,
  };
}
