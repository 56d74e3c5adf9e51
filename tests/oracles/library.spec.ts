// The examples of docs/library.md, against the packed tarball.
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build, createServer } from "vite";
import { expect, test } from "@playwright/test";
import { examplesIn } from "../web/support/docs.ts";
import { serveFolder } from "../web/support/static-server.ts";
import { npm, outsideProject, ROOT, run, write } from "./npm.ts";

const DOCS = readFileSync(join(ROOT, "docs/library.md"), "utf8");
let app;

test.describe.configure({ mode: "default", timeout: 600_000 });
test.beforeAll(() => {
  app = outsideProject();
  write(app.path, "package.json", '{ "type": "module" }');
  // npm would run `prepare` in the checkout, and rebuild what other tests are using.
  const copy = join(app.path, "checkout");
  mkdirSync(copy);
  const { scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  write(copy, "package.json", JSON.stringify({ ...manifest, scripts: { ...scripts, prepare: undefined } }));
  for (const path of manifest.files) cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  npm(app.path, "install", "--offline", `./${npm(app.path, "pack", "--silent", copy).trim()}`);
  cpSync(join(app.path, "node_modules/sightline/dist/web/demos"), app.path, { recursive: true });
});
test.afterAll(() => app.remove());

test("each example for Node prints what its comments say", () => {
  const examples = examplesIn(DOCS, "js");
  expect(examples.length).toBeGreaterThan(3);
  for (const code of examples) {
    const printed = run(process.execPath, [write(app.path, "example.js", code)], app.path);
    expect(printed.trimEnd().split("\n")).toEqual(
      [...code.matchAll(/console\.log.* \/\/ (.*)/g)].map(([, text]) => text),
    );
  }
  expect(existsSync(join(app.path, "dram.parquet"))).toBe(true);
});

test("the example for a browser has the right types, and runs in a Vite app", async ({ page }) => {
  const root = app.path;
  write(root, "main.ts", examplesIn(DOCS, "ts")[0]);
  write(
    root,
    "index.html",
    '<input type="file" multiple><output></output><script type="module" src="main.ts"></script>',
  );
  const check = (file) =>
    run(
      join(ROOT, "node_modules/.bin/tsc"),
      ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2023", file],
      root,
    );
  check("main.ts");
  expect(() =>
    check(write(root, "wrong.ts", 'import { open } from "sightline"; (await open("")).report("lines");')),
  ).toThrow();

  const files = ["spe/perf.data", "spe/recommend"].map((path) => join(root, path));
  const cli = join(root, "node_modules/.bin/sightline");
  const [worst] = JSON.parse(
    run(cli, ["report", files[0], "--symbols", files[1], "--by", "source", "--format", "json"], root),
  );
  const settings = { root, configFile: false, logLevel: "error" };
  await build(settings);
  const built = await serveFolder(join(root, "dist"));
  const developed = await (
    await createServer({ ...settings, server: { host: "127.0.0.1", port: 0 } })
  ).listen();
  try {
    for (const url of [built.url, developed.resolvedUrls.local[0]]) {
      await page.goto(url);
      await page.locator("input").setInputFiles(files);
      await expect(page.locator("output")).toHaveText(`${worst.source} in ${worst.function}`);
    }
  } finally {
    built.stop();
    await developed.close();
  }
});
