// `npm test`, or with --full the slow suites: sanitizers, fuzzers, longer searches, sweeps, most browser tests and other programs.
import { delimiter } from "node:path";
import { ensureBrowser } from "./setup/browser.js";
import { buildFuzzers, buildNative, buildProduct, buildProgram } from "./setup/builds.js";
import { runCoreTests } from "./setup/core-tests.js";
import { programOfSid } from "./setup/debian.js";
import { llvmTool } from "./setup/llvm.js";
import { ensureProgram } from "./setup/packages.js";
import { main, runPackage } from "./setup/shell.js";
import { ensureSource, SOURCES } from "./setup/sources.js";

async function quick() {
  await runCoreTests(await buildNative());
  ensureProgram("bzip2", { apt: ["bzip2"], conda: ["bzip2"] });
  runPackage("vitest", ["run", "--project", "quick"]);
  ensureBrowser();
  runPackage("playwright", ["test", "--project", "quick"]);
}

async function slow() {
  // LeakSanitizer needs ptrace, which many containers forbid.
  const env = { SIGHTLINE_SEEDS: "96", ASAN_OPTIONS: "detect_leaks=0" };
  await runCoreTests(await buildNative({ sanitize: true }), env);
  ensureProgram("zstd", { apt: ["zstd"], conda: ["zstd"] });
  ensureProgram("aarch64-linux-gnu-g++", { apt: ["g++-aarch64-linux-gnu"] });
  ensureProgram("qemu-aarch64", { apt: ["qemu-user"] });
  process.env.PATH += `${delimiter}/usr/sbin`;
  ensureProgram("nginx", { apt: ["nginx"] });
  ensureProgram("firefox-esr", { apt: ["firefox-esr"] });
  ensureProgram("unzip", { apt: ["unzip"], conda: ["unzip"] });
  ensureProgram("zip", { apt: ["zip"], conda: ["zip"] });
  ensureProgram("xz", { apt: ["xz-utils"], conda: ["xz"] });
  ensureProgram("genhtml", { apt: ["lcov"] });
  ensureProgram("go", { apt: ["golang-go"] });
  ensureProgram("duckdb", { apt: ["duckdb"], conda: ["duckdb-cli"] });
  const tools = {
    // Older ones cannot be kept to loopback.
    SIGHTLINE_DEBUGINFOD: programOfSid("debuginfod") ?? "",
    SIGHTLINE_FUZZERS: await buildFuzzers(),
    SIGHTLINE_LISTER: await buildProgram("trc_pkt_lister"),
    SIGHTLINE_OPENCSD: await ensureSource(SOURCES.OPENCSD),
    SIGHTLINE_CLANG: llvmTool("clang"),
    SIGHTLINE_SYMBOLIZER: llvmTool("llvm-symbolizer", "llvm"),
    SIGHTLINE_PROFGEN: llvmTool("llvm-profgen", "llvm"),
    SIGHTLINE_BOLT: llvmTool("llvm-bolt", "bolt"),
    SIGHTLINE_OBJCOPY: llvmTool("llvm-objcopy", "llvm"),
  };
  runPackage("vitest", ["run", "--project", "slow"], { env: tools });
  ensureBrowser();
  runPackage("playwright", ["test", "--project", "slow"], { env: tools });
}

await main(async () => {
  await buildProduct();
  await (process.argv.includes("--full") ? slow() : quick());
});
