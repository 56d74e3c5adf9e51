// `npm run dev`: serves the page from its source with Vite, and reloads it after a change in the TypeScript
// or the C++. Any arguments go to Vite, as in `npm run dev -- --port 8000`.

import { buildWasm } from "./setup/builds.js";
import { writePublicFiles } from "./setup/product.js";
import { runNpmProgram, runScript } from "./setup/shell.js";

await runScript(async () => {
  const emscriptenEnv = await buildWasm();
  writePublicFiles(emscriptenEnv);
  runNpmProgram("vite", process.argv.slice(2));
});
