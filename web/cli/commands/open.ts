import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { basename } from "node:path";
import { isSourceName } from "../../io/folders.ts";
import type { Host } from "../../io/host.ts";
import { encodeView } from "../../share/view.ts";
import { findInput, openCapture, sourcePlaces } from "../inputs.ts";
import { type CommonOptions, filterOf } from "../options.ts";
import { type Offer, type OfferedFile, serve } from "../server.ts";

/** A source tree can hold keys and data too, and the page needs none of that. */
async function sourceFiles(paths?: string[]): Promise<OfferedFile[]> {
  const found = await Promise.all(
    sourcePlaces(paths).map(async (place) =>
      "list" in place ? (await place.list()).filter(({ name }) => isSourceName(name)) : [place],
    ),
  );
  return found.flat().map((file) => ({ ...file, isSource: true }));
}

function launchBrowser(url: string): void {
  if (process.platform === "linux" && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) return;
  const [program, ...args] =
    process.platform === "win32"
      ? ["rundll32", "url.dll,FileProtocolHandler"]
      : [process.platform === "darwin" ? "open" : "xdg-open"];
  // The URL has been printed, so a machine without such a program loses nothing.
  spawn(program, [...args, url], { stdio: "ignore", detached: true })
    .on("error", () => {})
    .unref();
}

export async function open(
  host: Host,
  site: string,
  path: string | undefined,
  options: CommonOptions & { port?: number; browser: boolean },
): Promise<void> {
  let offer: Offer | undefined;
  let fragment = "";
  if (path !== undefined) {
    const found = await findInput(host, path, options);
    const { capture, bundle } = await openCapture(host, found, options);
    const token = randomBytes(16).toString("hex");
    const filtering = filterOf(capture, options, {});
    const files = filtering
      .then(() =>
        Promise.all([
          bundle && !options.symbols ? [] : capture.programFiles.listBinaries(),
          sourceFiles(options.sources),
        ]),
      )
      .then((others) => [{ ...found.capture, name: basename(found.capture.name) }, ...others.flat()])
      .finally(() => capture.close());
    // Whoever waits for either hears of its failure.
    files.catch(() => {});
    const { sampled, ...filter } = await filtering;
    offer = { token, files };
    fragment = `#${encodeView({ source: { local: token }, filter, sampled })}`;
  }
  const url = `${await serve(host, site, options.port, offer)}${fragment}`;
  console.log(url);
  console.error("Sightline is at that address, on this machine only. Ctrl-C stops it.");
  if (options.browser) launchBrowser(url);
}
