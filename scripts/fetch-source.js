// Prints the folder of a third-party library's source, after downloading it if the cache lacks it.
// CMake calls this while it configures: node scripts/fetch-source.js OPENCSD

import { runScript } from "./setup/shell.js";
import { ensureSource } from "./setup/sources.js";

await runScript(async () => {
  const name = /** @type {import("./setup/sources.js").SourceName} */ (process.argv[2]);
  console.log(await ensureSource(name));
});
