// Tests the local web server of `sightline open`: it serves the page, the capture and its binaries, and
// nothing else.

import { once } from "node:events";
import { get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { buildEtmCase, SYMFS } from "../../../tools/simulator/cases.ts";
import { sightline } from "../support/cli.ts";
import { save } from "../support/files.ts";
import { startServer } from "../support/server.ts";

const { bytes } = buildEtmCase("ete-orders");

async function serve() {
  const server = await startServer(save(bytes), "--symbols", SYMFS);
  onTestFinished(server.stop);
  const url = new URL(server.url);
  return { url, files: `/local/${new URLSearchParams(url.hash).get("local")}` };
}

async function statusOf({ hostname, port }, path, headers = {}) {
  const [response] = await once(get({ hostname, port, path, headers }), "response");
  return response.resume().statusCode;
}

test("open offers the capture and only its binaries, by ranges", async () => {
  const { url, files } = await serve();
  expect(url.hostname).toBe("127.0.0.1");
  expect(await (await fetch(`${url.origin}${files}/index.json`)).json()).toMatchObject([
    { name: "perf.data", size: bytes.length },
    { serves: expect.stringContaining("/usr/bin/orders") },
  ]);
  const part = await fetch(`${url.origin}${files}/0`, { headers: { Range: "bytes=100-199" } });
  expect([part.status, Buffer.from(await part.arrayBuffer())]).toEqual([206, bytes.subarray(100, 200)]);
  expect(await statusOf(url, `${files}/0`, { Range: `bytes=${bytes.length}-` })).toBe(416);
});

test("open serves nothing without the token, outside the site, or to another host name", async () => {
  const { url, files } = await serve();
  expect(await statusOf(url, "/")).toBe(200);
  for (const path of ["/local/wrong/0", `${files}/2`, "/../node/cli.js", "/%2e%2e/node/cli.js"]) {
    expect(await statusOf(url, path)).toBe(404);
  }
  expect(await statusOf(url, `${files}/0`, { Host: "rebound.example" })).toBe(403);
});

test("a port that is in use is named", async () => {
  const { url } = await serve();
  expect(sightline(["open", "--port", url.port])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("it is in use"),
  });
});
