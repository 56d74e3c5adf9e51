import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const SITE = fileURLToPath(new URL("../../../dist/web", import.meta.url));

/** As on a plain server, `.wasm` is unknown. */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };

/** Serves a folder under `prefix`. The settings can be changed while it runs, and `intercept` can answer first. */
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
    if (!status?.isFile?.()) return void response.writeHead(404, headers).end();
    const whole = readFileSync(path);
    const [, from, last] = (ranges && /^bytes=(\d+)-(\d*)$/.exec(request.headers.range)) || [];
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
    stop: () => void server.close().closeAllConnections(),
  };
}
