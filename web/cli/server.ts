/** Serves the page on loopback, and with it one capture and its binaries. */
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { pipeline } from "node:stream/promises";
import { InputError } from "../base/input-error.ts";
import { readRange } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";
import { folderAt } from "../io/node/files.ts";

export type OfferedFile = FileRef & { isSource?: boolean; serves?: string };

/** Other users of the machine can reach loopback, so the files are behind a token. The capture is the first. */
export interface Offer {
  token: string;
  files: Promise<OfferedFile[]>;
}

/** A port that stays the same keeps the browser's storage and history. */
const USUAL_PORT = 4680;
const CHUNK_BYTES = 1 << 20;
const TYPES: Record<string, string | undefined> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript",
  ".css": "text/css",
  ".json": "application/json",
  ".webmanifest": "application/manifest+json",
  ".txt": "text/plain; charset=utf-8",
  ".png": "image/png",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

async function sendFile(
  host: Host,
  file: FileRef,
  type: string | undefined,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const range = /^bytes=(\d+)-(\d*)$/.exec(request.headers.range ?? "");
  const [start, end] = range
    ? [Number(range[1]), Math.min(range[2] ? Number(range[2]) + 1 : Infinity, file.size)]
    : [0, file.size];
  if (range && start >= end)
    return void response.writeHead(416, { "Content-Range": `bytes */${file.size}` }).end();
  response.writeHead(range ? 206 : 200, {
    "Content-Type": type ?? "application/octet-stream",
    "Content-Length": end - start,
    "Accept-Ranges": "bytes",
    ...(range ? { "Content-Range": `bytes ${start}-${end - 1}/${file.size}` } : {}),
  });
  const source = host.open(file);
  await pipeline(async function* () {
    for (let at = start; at < end && request.method === "GET"; at += CHUNK_BYTES)
      yield await readRange(source, at, Math.min(CHUNK_BYTES, end - at));
  }, response);
}

/** Returns the page's URL. */
export async function serve(host: Host, site: string, port?: number, offer?: Offer): Promise<string> {
  async function respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const refuse = (status: number, why: string): void =>
      void response.writeHead(status, { "Content-Type": "text/plain" }).end(`${why}\n`);
    response.setHeader("X-Content-Type-Options", "nosniff").setHeader("Cache-Control", "no-store");
    // A web site can point its own name at loopback, but cannot forge this header.
    if (!/^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/.test(request.headers.host ?? ""))
      return refuse(403, "Sightline answers only on loopback.");
    if (request.method !== "GET" && request.method !== "HEAD")
      return refuse(405, "Sightline only serves files.");

    const path = new URL(request.url ?? "/", "http://localhost").pathname;
    const [, area, token, name] = path.split("/");
    if (area === "local" && token === offer?.token) {
      const files = await offer.files;
      if (name === "index.json")
        return void response
          .setHeader("Content-Type", "application/json")
          .end(
            JSON.stringify(
              files.map(({ name, size, isSource, serves }) => ({ name, size, isSource, serves })),
            ),
          );
      if (/^\d+$/.test(name) && Number(name) < files.length)
        return sendFile(host, files[Number(name)], undefined, request, response);
    }
    const page = await folderAt(site).find(path === "/" ? "index.html" : path);
    return page
      ? sendFile(host, page, TYPES[extname(page.name)], request, response)
      : refuse(404, "Not found.");
  }

  const server = createServer(
    (request, response) => void respond(request, response).catch(() => response.destroy()),
  );
  const listen = (at: number): Promise<unknown> => once(server.listen(at, "127.0.0.1"), "listening");
  await listen(port ?? USUAL_PORT).catch((error: NodeJS.ErrnoException) => {
    if (port === undefined) return listen(0);
    const cause = error.code === "EADDRINUSE" ? "it is in use" : error.message;
    throw new InputError(
      `Cannot listen on port ${port}: ${cause}.`,
      "Choose another with --port, or leave that out.",
    );
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}
