import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { condaEnvironment, ensureProgram } from "./packages.js";
import { CACHE, ROOT, output, run, say } from "./shell.js";
import { downloadAndUnpack } from "./sources.js";

const VERSION = "4.0.9";

/** @returns {Promise<NodeJS.ProcessEnv>} the environment in which `emcmake` and `emcc` work */
export async function ensureEmscripten() {
  if (/^emcc .* 4\.\d+\.\d+/.test(output("emcc", ["--version"]))) return {};

  const conda = condaEnvironment(`emscripten-${VERSION}`, [`emscripten=${VERSION}`]);
  if (conda) {
    // The Binaryen that conda-forge pairs with this version fails at -O2.
    return { PATH: prependToPath(conda), EM_BINARYEN_ROOT: join(ROOT, "node_modules", "binaryen") };
  }

  const emsdk = join(CACHE, `emsdk-${VERSION}`);
  const stamp = join(emsdk, ".complete");
  if (!existsSync(stamp)) {
    ensureProgram("python3", { apt: ["python3"] });
    say(`installing Emscripten ${VERSION} with emsdk into ${emsdk}`);
    mkdirSync(emsdk, { recursive: true });
    await downloadAndUnpack(
      `https://github.com/emscripten-core/emsdk/archive/refs/tags/${VERSION}.tar.gz`,
      emsdk,
    );
    run(join(emsdk, "emsdk"), ["install", VERSION]);
    run(join(emsdk, "emsdk"), ["activate", VERSION], { quiet: true });
    writeFileSync(stamp, "");
  }
  return {
    PATH: prependToPath(join(emsdk, "upstream", "emscripten")),
    EM_CONFIG: join(emsdk, ".emscripten"),
  };
}

/** @param {string} folder */
function prependToPath(folder) {
  return `${folder}${delimiter}${process.env.PATH}`;
}
