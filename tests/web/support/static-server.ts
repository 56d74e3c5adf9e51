// A static web server on the loopback address, which stands in for the host of a published site or capture.
// It logs what it serves, and a test can make it misbehave.

import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder of the built page. */
export const SITE = fileURLToPath(new URL("../../../dist/web", import.meta.url));

/** `.wasm` is left out on purpose, because many servers do not know its type. */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/**
 * Serves a folder on a free port. The returned `settings` can be changed while it runs: `prefix` is the
 * folder's URL path, `ranges` says whether Range headers are obeyed, and `headers` are added to each
 * response. If `intercept(request, response)` returns a truthy value, the request is left to it. The returned
 * `log` has the path and the number of bytes of each file that was served.
 */
export async function serveFolder(folder, settings = {}) {
  const log = [];
  const server = createServer((request, response) => {
    const { prefix = "/", ranges = true, headers = {}, intercept } = settings;
    if (intercept?.(request, response)) return;
    const { pathname } = new URL(request.url, "http://host");
    const path = join(
      folder,
      decodeURIComponent(pathname.slice(prefix.length)),
      pathname.endsWith("/") ? "index.html" : "",
    );
    const status = pathname.startsWith(prefix) && statSync(path, { throwIfNoEntry: false });
    if (!status || !status.isFile()) {
      response.writeHead(404, headers).end();
      return;
    }
    const whole = readFileSync(path);
    const range = ranges ? /^bytes=(\d+)-(\d*)$/.exec(request.headers.range) : null;
    const [, from, last] = range ?? [];
    const body = from ? whole.subarray(Number(from), last ? Number(last) + 1 : undefined) : whole;
    log.push({ path: pathname, bytes: request.method === "GET" ? body.length : 0 });
    response.writeHead(from ? 206 : 200, {
      "Content-Type": TYPES[extname(path)] ?? "application/octet-stream",
      "Content-Length": body.length,
      ETag: `"${status.mtimeMs}"`,
      ...(from && { "Content-Range": `bytes ${from}-${Number(from) + body.length - 1}/${whole.length}` }),
      ...headers,
    });
    response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}${settings.prefix ?? "/"}`,
    log,
    settings,
    stop: () => {
      server.close().closeAllConnections();
    },
  };
}
