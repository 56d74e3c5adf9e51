// Registers the service worker, which caches Sightline's own files for use offline, and offers new versions
// of Sightline in the page's header. A new version waits until the user accepts it, because accepting reloads
// the page.

import { signal } from "@preact/signals";
import { loadAssetsIntoMemory } from "../service/client.ts";
import { isStandalone } from "../service/embedded.ts";
import { notify } from "./notices.ts";
import { survivesReload } from "./recents.ts";

const UPDATE_CHECK_INTERVAL_MS = 60 * 60 * 1000;

/** The service worker of a new version, while the header offers it. */
export const pendingUpdate = signal<ServiceWorker>();

/** Reloads the page with the new version, unless that would lose the open capture or its binaries. */
export async function applyUpdate(): Promise<void> {
  const worker = pendingUpdate.peek();
  if (!(await survivesReload())) {
    notify({
      tone: "info",
      message: "The update has to wait: this browser has not kept what is open, so a reload would close it.",
      fix: "Update once you have closed it, or save it first with Share.",
    });
    return;
  }
  if (worker?.state === "installed") {
    navigator.serviceWorker.addEventListener("controllerchange", () => location.reload());
    // The service worker, which the library Workbox generates, takes over when it gets this message.
    worker.postMessage({ type: "SKIP_WAITING" });
  } else {
    // Another browser tab has activated the new version already.
    location.reload();
  }
}

function offerOnceInstalled(worker: ServiceWorker | null, registration: ServiceWorkerRegistration): void {
  if (!worker) return;
  const offerIfInstalled = (): void => {
    // If no worker is active, this is the first installation and not an update.
    if (worker.state !== "installed" || !registration.active) return;
    // Accepting the update in any browser tab removes this version's files, so this tab reads them first.
    void loadAssetsIntoMemory().finally(() => {
      pendingUpdate.value = worker;
    });
  };
  worker.addEventListener("statechange", offerIfInstalled);
  offerIfInstalled();
}

async function registerAndWatchForUpdates(): Promise<void> {
  const registration = await navigator.serviceWorker.register("sw.js");
  offerOnceInstalled(registration.installing ?? registration.waiting, registration);
  registration.addEventListener("updatefound", () =>
    offerOnceInstalled(registration.installing, registration),
  );
  setInterval(() => {
    registration.update().catch(() => {});
  }, UPDATE_CHECK_INTERVAL_MS);
}

/**
 * Browsers allow a service worker only on HTTPS and on loopback. Elsewhere the page works, but needs its
 * server. A standalone page, which is Sightline as a single HTML file, has no use for one.
 */
export function registerServiceWorker(): void {
  if (!isStandalone && "serviceWorker" in navigator) registerAndWatchForUpdates().catch(() => {});
}
