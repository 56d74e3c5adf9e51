// `npm run build`: builds the page, the command line and the library into dist.
// With --wasm it builds only the WebAssembly modules, as `npm run dev` does after a change in the C++.

import { buildWasm } from "./setup/builds.js";
import { buildProduct } from "./setup/product.js";
import { runScript } from "./setup/shell.js";

await runScript(async () => {
  if (process.argv.includes("--wasm")) await buildWasm();
  else await buildProduct();
});
