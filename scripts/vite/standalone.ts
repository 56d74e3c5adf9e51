import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import type { Plugin } from "vite";

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** The page with all of its parts inside, and without its end tags, so that a bundle can follow. */
function standalonePage(site: string): string {
  const names = readdirSync(join(site, "assets"));
  const read = (name: string): Buffer => readFileSync(join(site, "assets", name));
  const [scriptName, styleName] = [/^index-.*\.js$/, /\.css$/].map(
    (kind) => names.filter((name) => kind.test(name))[0],
  );
  const [script, style] = [scriptName, styleName].map((name) => read(name).toString());
  if (/<\/script|<!--/i.test(script))
    throw new Error("the page's script has text that would end it inside HTML");
  const policy = [
    "default-src 'none'",
    `script-src ${hashOf(script)} 'wasm-unsafe-eval'`,
    `style-src ${hashOf(style)}`,
    "img-src data:",
    "worker-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
  ];
  const parts = names
    .filter((name) => name !== scriptName && name !== styleName)
    .map((name) => {
      const packed = deflateSync(read(name), { level: 9 }).toString("base64");
      return `<script type="application/octet-stream" data-name="${name}">${packed}</script>`;
    });
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<title>Sightline</title>
<link rel="icon" href="data:image/svg+xml;base64,${readFileSync(join(site, "icon.svg"), "base64")}">
<style>${style}</style>
<script type="module">${script}</script>
<noscript>Sightline decodes captures in your browser, and needs JavaScript for that.</noscript>
<div id="app"></div>
${parts.join("\n")}
<script type="text/plain" id="licenses">
${readFileSync(join(site, "licenses.txt"), "utf8")}
</script>
`;
}

export function standalone(): Plugin {
  return {
    name: "standalone",
    writeBundle: ({ dir = "" }) => writeFileSync(join(dir, "standalone.html"), standalonePage(dir)),
  };
}
