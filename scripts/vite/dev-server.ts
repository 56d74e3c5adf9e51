// The Vite plugin behind `npm run dev`. It rebuilds the WebAssembly modules when a C++ file changes and then
// reloads the page, and it adapts the page to the unbundled modules that Vite serves. It has no part in a
// build.

import { execFile } from "node:child_process";
import { join, relative } from "node:path";
import { promisify } from "node:util";
import type { Plugin, ViteDevServer } from "vite";
import { MAX_OUTPUT_BYTES, ROOT } from "../setup/shell.js";

const CPP_FOLDERS = ["core", "wasm"];

/** Builds the modules, and then either reloads the page or shows the compiler's errors over it. */
async function rebuildAndReload(server: ViteDevServer): Promise<void> {
  const { logger } = server.config;
  logger.info("rebuilding the WebAssembly modules", { timestamp: true });
  try {
    const options = { cwd: ROOT, maxBuffer: MAX_OUTPUT_BYTES };
    await promisify(execFile)(process.execPath, ["scripts/build.js", "--wasm"], options);
  } catch (error) {
    const { message } = error as Error;
    logger.error(message);
    server.ws.send({ type: "error", err: { message, stack: "" } });
    return;
  }
  logger.info("rebuilt the WebAssembly modules", { timestamp: true });
  // Vite does not watch the build folder, so it would go on serving the modules' old JavaScript loaders.
  server.environments.client.moduleGraph.invalidateAll();
  server.ws.send({ type: "full-reload" });
}

function watchCpp(server: ViteDevServer): void {
  // One build runs at a time. All the changes that arrive during it are taken up by one more build.
  let lastBuild = Promise.resolve();
  let isBuildQueued = false;

  function queueBuild(path: string): void {
    const isCpp = CPP_FOLDERS.some((folder) => relative(ROOT, path).startsWith(`${folder}/`));
    if (!isCpp || isBuildQueued) return;
    isBuildQueued = true;
    lastBuild = lastBuild.then(() => {
      isBuildQueued = false;
      return rebuildAndReload(server);
    });
  }

  server.watcher.add(CPP_FOLDERS.map((folder) => join(ROOT, folder)));
  server.watcher.on("add", queueBuild).on("change", queueBuild).on("unlink", queueBuild);
}

export function devServer(): Plugin {
  return {
    name: "dev-server",
    apply: "serve",
    config: () => ({
      // A missing file gets the status 404, as on a static server, and not the page.
      appType: "mpa",
      // The page must not reload in the middle of a build, when only some of the files are new.
      server: { watch: { ignored: [join(ROOT, "build/**")] } },
      // Vite does not look for packages in workers. Finding one only when a capture is opened would reload
      // the page.
      optimizeDeps: { entries: ["index.html", "service/**/*.ts", "../engine/workers/browser/*.ts"] },
    }),
    configureServer: watchCpp,
    // Vite injects style elements, which the page's content security policy forbids.
    transformIndexHtml: (html) => html.replace(/<meta\s+http-equiv="Content-Security-Policy"[^>]*>/, ""),
    // A build's workers are classic scripts, but Vite serves their source as ES modules.
    transform(code, id) {
      if (!id.startsWith(join(ROOT, "web/io/browser"))) return undefined;
      return {
        code: code.replaceAll(/new Worker\((.+)\)/g, 'new Worker($1, { type: "module" })'),
        map: null,
      };
    },
  };
}
