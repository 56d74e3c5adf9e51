// Checks that builds which start at the same time, or are killed, leave the cache of downloads and tools
// whole. Each build is a process of its own, and downloads come from a server that the test runs on loopback.

import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { downloadOnce, isInstalled } from "../../scripts/setup/cache.js";
import { temporaryFolder } from "./temporary-folder.ts";

const CACHE_MODULE = new URL("../../scripts/setup/cache.js", import.meta.url);

/** Runs the code in a new process, in which `cache` and `fs` are those modules. */
function runBuild(cwd, code) {
  const script = `import * as cache from "${CACHE_MODULE}"; import fs from "node:fs"; ${code}`;
  return promisify(execFile)(process.execPath, ["--input-type=module", "--eval", script], { cwd });
}

/**
 * Serves a tarball of one file. It answers once `clients` requests are waiting, so that their downloads
 * overlap.
 */
async function serveTarball(clients) {
  const folder = temporaryFolder();
  mkdirSync(join(folder, "library-1.0"));
  writeFileSync(join(folder, "library-1.0/library.c"), "int answer;");
  const tarball = execFileSync("tar", ["-c", "library-1.0"], { cwd: folder });

  const responses = [];
  const server = createServer((request, response) => {
    if (request.url !== "/library.tar") {
      response.writeHead(404).end();
      return;
    }
    responses.push(response);
    if (responses.length === clients) responses.forEach((each) => each.end(tarball));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

test("builds that download one source at once all get it", async () => {
  const cache = temporaryFolder();
  const site = await serveTarball(3);
  const download = `await cache.downloadOnce("${cache}/library", ["${site}/library.tar"]);`;
  await Promise.all([1, 2, 3].map(() => runBuild(cache, download)));
  expect(readdirSync(cache, { recursive: true })).toEqual(["library", "library/library.c"]);
});

test("a download that fails its check leaves nothing, and the error names each address", async () => {
  const cache = temporaryFolder();
  const site = await serveTarball(1);
  const download = downloadOnce(join(cache, "library"), [`${site}/gone.tar`, `${site}/library.tar`], () => {
    throw new Error("wrong hash");
  });
  await expect(download).rejects.toThrow(/gone.tar: HTTP 404\n.*library.tar: wrong hash/);
  expect(readdirSync(cache)).toEqual([]);
});

test("of builds that need one tool at once, one installs it and the others wait for it", async () => {
  const cache = temporaryFolder();
  const install = `
    cache.installOnce("tool", () => {
      fs.appendFileSync("log", "installing ");
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);
      fs.mkdirSync("tool/bin", { recursive: true });
    });
    fs.statSync("tool/bin");`;
  await Promise.all([1, 2, 3].map(() => runBuild(cache, install)));
  expect(readFileSync(join(cache, "log"), "utf8")).toBe("installing ");
});

test("the next build finishes an installation whose build was killed", async () => {
  const cache = temporaryFolder();
  const killed = runBuild(
    cache,
    `cache.installOnce("tool", () => { fs.mkdirSync("tool"); process.kill(process.pid, "SIGKILL"); });`,
  );
  await expect(killed).rejects.toMatchObject({ signal: "SIGKILL" });
  expect(isInstalled(join(cache, "tool"))).toBe(false);

  await runBuild(cache, `cache.installOnce("tool", () => fs.mkdirSync("tool/bin"));`);
  expect(existsSync(join(cache, "tool/bin"))).toBe(true);
  expect(isInstalled(join(cache, "tool"))).toBe(true);
});
