// Installs programs ahead of their use. Every npm script installs what it needs, so only .ci/run calls this,
// in order to install while the first build compiles.
//
//   node scripts/install-tools.js NAME...    Installs the named tools of scripts/setup/tools.js.
//   node scripts/install-tools.js            Installs all that the linters and the tests need, with perf.

import { ensureOracles } from "./setup/oracles.js";
import { runScript } from "./setup/shell.js";
import { ALL_TOOLS, ensureTools } from "./setup/tools.js";

await runScript(() => {
  const names = /** @type {import("./setup/tools.js").ToolName[]} */ (process.argv.slice(2));
  if (names.length > 0) {
    ensureTools(names);
  } else {
    ensureTools(ALL_TOOLS);
    ensureOracles();
  }
});
