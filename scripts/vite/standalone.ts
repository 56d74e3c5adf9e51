// The Vite plugin that writes standalone.html: the whole built page in one file, which works without a
// server. To share a capture as one HTML file, Sightline appends the capture's bundle to a copy of it.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import type { Plugin } from "vite";

/** Returns the source expression with which a content security policy allows one inline script or style. */
function hashSource(text: string): string {
  return `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
}

/** The policy allows the page's own script, style and workers, and no request to any server. */
function contentSecurityPolicy(script: string, style: string): string {
  return [
    "default-src 'none'",
    `script-src ${hashSource(script)} 'wasm-unsafe-eval'`,
    `style-src ${hashSource(style)}`,
    "img-src data:",
    "worker-src blob:",
    "base-uri 'none'",
    "form-action 'none'",
  ].join("; ");
}

/** Returns an element that carries a worker's script or a WebAssembly module, deflated and in Base64. */
function embedAsset(name: string, bytes: Buffer): string {
  const encoded = deflateSync(bytes, { level: 9 }).toString("base64");
  return `<script type="application/octet-stream" data-name="${name}">${encoded}</script>`;
}

/** Returns the page without its end tags, so that a bundle can be appended. */
function standalonePage(siteFolder: string): string {
  const assetsFolder = join(siteFolder, "assets");
  const assetNames = readdirSync(assetsFolder);
  const scriptName = assetNames.find((name) => /^index-.*\.js$/.test(name));
  const styleName = assetNames.find((name) => name.endsWith(".css"));
  if (!scriptName || !styleName)
    throw new Error(`${assetsFolder} lacks the page's script or its style sheet`);

  const script = readFileSync(join(assetsFolder, scriptName), "utf8");
  const style = readFileSync(join(assetsFolder, styleName), "utf8");
  if (/<\/script|<!--/i.test(script)) {
    throw new Error("the page's script has text that would end it inside HTML");
  }
  const embeddedAssets = assetNames
    .filter((name) => name !== scriptName && name !== styleName)
    .map((name) => embedAsset(name, readFileSync(join(assetsFolder, name))));

  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy" content="${contentSecurityPolicy(script, style)}">
<title>Sightline</title>
<link rel="icon" href="data:image/svg+xml;base64,${readFileSync(join(siteFolder, "icon.svg"), "base64")}">
<style>${style}</style>
<script type="module">${script}</script>
<noscript>Sightline decodes captures in your browser, and needs JavaScript for that.</noscript>
<div id="app"></div>
${embeddedAssets.join("\n")}
<script type="text/plain" id="licenses">
${readFileSync(join(siteFolder, "licenses.txt"), "utf8")}
</script>
`;
}

export function standalone(): Plugin {
  return {
    name: "standalone",
    writeBundle: ({ dir = "" }) => writeFileSync(join(dir, "standalone.html"), standalonePage(dir)),
  };
}
