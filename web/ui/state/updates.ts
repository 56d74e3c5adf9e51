/** The service worker, which keeps the site for use offline. A new version waits until the user takes it. */
import { signal } from "@preact/signals";
import { loadAssetsIntoMemory } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import { notify } from "./notices.ts";
import { survivesReload } from "./recents.ts";

const CHECK_MS = 60 * 60 * 1000;

/** The new version, while it is on offer. */
export const pendingUpdate = signal<ServiceWorker>();

function offer(worker: ServiceWorker): void {
  void loadAssetsIntoMemory().finally(() => (pendingUpdate.value = worker));
}

export async function applyUpdate(): Promise<void> {
  const worker = pendingUpdate.peek();
  if (!(await survivesReload())) {
    return notify({
      tone: "info",
      message: "The update has to wait: this browser has not kept what is open, so a reload would close it.",
      fix: "Update once you have closed it, or save it first with Share.",
    });
  }
  // Another tab may have taken it already.
  if (worker?.state !== "installed") return location.reload();
  navigator.serviceWorker.addEventListener("controllerchange", () => location.reload());
  worker.postMessage({ type: "SKIP_WAITING" });
}

async function register(): Promise<void> {
  const registration = await navigator.serviceWorker.register("sw.js");
  const watch = (worker: ServiceWorker | null): void => {
    const look = (): void => void (worker?.state === "installed" && registration.active && offer(worker));
    worker?.addEventListener("statechange", look);
    look();
  };
  watch(registration.installing ?? registration.waiting);
  registration.addEventListener("updatefound", () => watch(registration.installing));
  setInterval(() => void registration.update().catch(() => {}), CHECK_MS);
}

/** Browsers allow that only on HTTPS and on loopback. Elsewhere the page works, but needs its server. */
export function registerServiceWorker(): void {
  if (!isStandalone && "serviceWorker" in navigator) register().catch(() => {});
}
