import { fileURLToPath } from "node:url";
import { defineConfig } from "vite";
import { VitePWA } from "vite-plugin-pwa";
import { define } from "./scripts/vite/engine-version.ts";
import { standalone } from "./scripts/vite/standalone.ts";

const inProject = (path: string): string => fileURLToPath(new URL(path, import.meta.url));

const offline = VitePWA({
  // web/ui/state/updates.ts does that, and decides when to reload.
  injectRegister: false,
  manifest: {
    name: "Sightline",
    short_name: "Sightline",
    description: "See what an Arm CPU did: CoreSight trace and SPE samples from perf.data.",
    theme_color: "#0b62bd",
    background_color: "#f5f6f8",
    icons: [
      { src: "icon.svg", sizes: "any", type: "image/svg+xml" },
      { src: "icon-512.png", sizes: "512x512", type: "image/png" },
    ],
  },
  includeManifestIcons: false,
  workbox: {
    globPatterns: ["**/*"],
    // `publish` rewrites the list of bundles.
    globIgnores: ["bundles/**", "manifest.webmanifest"],
    maximumFileSizeToCacheInBytes: 16 << 20,
    ignoreURLParametersMatching: [/./],
    navigateFallback: null,
    inlineWorkboxRuntime: true,
    clientsClaim: true,
  },
});

/** The page. Its URLs are relative, so that it works in any folder of any static server. */
export default defineConfig({
  root: inProject("web/ui"),
  base: "./",
  publicDir: inProject("public"),
  define,
  // Under file://, only classic workers start.
  worker: { format: "iife" },
  build: { outDir: inProject("dist/web"), emptyOutDir: true, target: "es2023", modulePreload: false },
  plugins: [standalone(), offline],
});
