// Builds the small ELF files on which the symbol readers are tested, and saves what binutils finds in them as
// the expected results. It runs as part of `npm run simulate -- record`.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LISTINGS } from "../paths.ts";
import { AARCH64, ARM, compile, inSymfs, runTool } from "./toolchain.ts";

const CPP_FLAGS = "-fno-exceptions -fno-rtti -fasynchronous-unwind-tables -Wl,--eh-frame-hdr";

function writeListing(name: string, text: string): void {
  const file = join(LISTINGS, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

function listSymbols(target: string, path: string, ...options: string[]): void {
  writeListing(`${path}.nm.txt`, runTool(`${target}-nm`, ["-C", "-S", "-n", ...options, inSymfs(path)]));
}

function listPltStubs(target: string, path: string): void {
  const labels = runTool(`${target}-objdump`, ["-d", "-C", inSymfs(path)]).match(/^\w+ <.*@plt>:\n/gm);
  writeListing(`${path}.plt.txt`, labels?.join("") ?? "");
}

/** Builds libshapes.so, a stripped copy and a separate debug file. Returns the library's path. */
function buildLibrary(): string {
  const library = inSymfs("lib/libshapes.so");
  const flags = "-shared -fPIC -freorder-blocks-and-partition -Wl,-soname,libshapes.so,-z,separate-code";
  compile(AARCH64, library, `${CPP_FLAGS} ${flags}`, ["fixtures/libshapes.cpp"]);
  runTool(`${AARCH64}-objcopy`, ["--strip-all", library, inSymfs("stripped/libshapes.so")]);
  runTool(`${AARCH64}-objcopy`, ["--only-keep-debug", library, inSymfs("debug/libshapes.so.debug")]);
  return library;
}

export function buildFixtures(scratchFolder: string): void {
  const shapes = ["fixtures/shapes.cpp", buildLibrary()];
  const branchProtection = "-mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt";
  compile(AARCH64, inSymfs("usr/bin/shapes"), `${CPP_FLAGS} -fPIE -pie`, shapes);
  compile(AARCH64, inSymfs("usr/bin/shapes-bti"), `${CPP_FLAGS} -fPIE -pie ${branchProtection}`, shapes);

  const library32 = join(scratchFolder, "libshapes32.so");
  compile(ARM, library32, "-shared -fPIC -Wl,-soname,libshapes32.so", ["fixtures/libshapes32.c"]);
  compile(ARM, inSymfs("usr/bin/shapes32"), "-fPIE -pie", ["fixtures/shapes32.c", library32]);

  compile(AARCH64, inSymfs("boot/vmlinux"), "-static -T fixtures/vmlinux.ld", ["fixtures/vmlinux.S"]);
  compile(AARCH64, inSymfs("lib/modules/fake-device.ko"), "-r -Wa,--no-warn", ["fixtures/module.S"]);

  for (const path of ["lib/libshapes.so", "usr/bin/shapes", "usr/bin/shapes-bti"]) {
    listSymbols(AARCH64, path);
    listPltStubs(AARCH64, path);
  }
  listSymbols(AARCH64, "stripped/libshapes.so", "--dynamic");
  listPltStubs(AARCH64, "stripped/libshapes.so");
  listSymbols(AARCH64, "debug/libshapes.so.debug");
  listSymbols(AARCH64, "boot/vmlinux");
  listSymbols(ARM, "usr/bin/shapes32");
  listPltStubs(ARM, "usr/bin/shapes32");
}
