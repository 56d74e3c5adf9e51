// Checks that captures and binaries are found after the real tools (tar, zip, compressors and objcopy) have
// packed or stripped them, and that little is read of a huge sysroot or binary.

import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildEtmCase, functionCounts, loadProgram, SYMFS } from "../../tools/simulator/cases.ts";
import { Capture } from "../../web/engine/capture.ts";
import { sightline } from "../web/support/cli.ts";
import { countsByFunction, platform, fileOrFolderAt } from "../web/support/engine.ts";
import { folderOf, readBinary, save, scratch } from "../web/support/files.ts";
import { perfSampleFile } from "../web/support/perf-samples.ts";
import { mapOf, reportedCounts } from "../web/support/reports.ts";

const orders = buildEtmCase("ete-orders");
const truth = functionCounts(orders.threadSlices);
const id = loadProgram("orders").elf.buildId.toString("hex");

/** Runs a script in a folder that has perf.data and orders, and returns the folder. */
function shell(script) {
  const cwd = folderOf({ "perf.data": orders.bytes, orders: readBinary("usr/bin/orders") });
  execFileSync("sh", ["-ec", script], { cwd });
  return cwd;
}

describe("a capture is found by its content", () => {
  test.each(["gzip", "xz", "zstd", "bzip2"])("inside what %s makes", (tool) => {
    expect(reportedCounts(join(shell(`${tool} <perf.data >packed`), "packed"), "--symbols", SYMFS)).toEqual(
      truth,
    );
  });

  test.each([
    ["a zip", "zip -q packed.zip perf.data orders; mv packed.zip packed"],
    ["a zip that only stores", "zip -q0 packed.zip perf.data orders; mv packed.zip packed"],
    ["a tarball of a folder", "mkdir run; mv perf.data run/first; mv orders run; tar -cJf packed run"],
    [
      "the archive in an archive of `perf archive --all`",
      `mkdir -p .build-id/${id.slice(0, 2)} usr/bin/orders/${id}; mv orders usr/bin/orders/${id}/elf
       ln -s ../../usr/bin/orders/${id} .build-id/${id.slice(0, 2)}/${id.slice(2)}
       tar -cjf perf.symbols.tar.bz2 .build-id usr; tar -cjf packed perf.data perf.symbols.tar.bz2`,
    ],
  ])("with its binaries in %s", (_, script) =>
    expect(reportedCounts(join(shell(script), "packed"))).toEqual(truth),
  );
});

test("an archive's paths lead nowhere outside it", () => {
  const folder = shell(`mkdir in; ln -s "$PWD/orders" in/orders; ln -s "$PWD" in/usr
    tar -Pcf packed --transform "s,^perf.data,../../$PWD/escaped," perf.data -C in orders usr`);
  const { stdout, stderr } = sightline(["info", join(folder, "packed")]);
  expect(stdout + stderr).toContain("missing-binary");
  expect(() => readFileSync(join(folder, "escaped"))).toThrow("ENOENT");
});

test("an archive that unpacks beyond the limit is refused", () => {
  const { status, stderr } = sightline([
    "info",
    join(shell("head -c 1100M /dev/zero | zstd >packed"), "packed"),
  ]);
  expect([status, stderr]).toEqual([
    1,
    expect.stringMatching(/unpacks to more than 1\S* GB.*\n.*unpack it yourself/),
  ]);
});

describe("the names of a stripped binary without a build ID", () => {
  const { path, bias } = loadProgram("orders");
  const map = (file, origin) => file.mmap(origin, { path, start: bias, length: 0x10000 });
  const capture = () =>
    save(perfSampleFile(map, [loadProgram("orders").symbol("handle_request").start]).toBuffer());
  const objcopy = "aarch64-linux-gnu-objcopy";
  const strip = `${objcopy} -R .note.gnu.build-id orders 2>/dev/null; ${objcopy} --only-keep-debug orders names; ${objcopy} -S orders`;
  const link = `${strip}; ${objcopy} --add-gnu-debuglink=names orders; mkdir .debug; mv names .debug`;

  test.each([
    ["its debug link", link],
    [
      "MiniDebugInfo",
      `${strip}; ${objcopy} -g names; xz names; ${objcopy} --add-section .gnu_debugdata=names.xz orders; rm names.xz`,
    ],
  ])("come from %s", (_, script) => {
    expect(reportedCounts(capture(), "--symbols", shell(script))).toEqual(mapOf({ handle_request: 1 }));
  });

  test("do not come from a linked file with another checksum", () => {
    expect([...reportedCounts(capture(), "--symbols", shell(`${link}; echo >>.debug/names`)).keys()]).toEqual(
      [expect.stringMatching(/^\[orders/)],
    );
  });
});

test.each(["xz", "zstd"])("a module that %s has compressed names its samples", (tool) => {
  const start = 0xffff800001000000n;
  const map = (file) => file.mapModule({ path: "[fake_device]", start, length: 0x1000 });
  const name = `fake-device.ko.${tool.slice(0, 3)}`;
  const folder = shell(`${tool} <${SYMFS}/lib/modules/fake-device.ko >${name}`);
  expect(reportedCounts(save(perfSampleFile(map, [start + 0x58n]).toBuffer()), "--symbols", folder)).toEqual(
    mapOf({ read_status: 1 }),
  );
});

test("~/.debug is found without being named", () => {
  const HOME = folderOf({
    [`.debug/.build-id/${id.slice(0, 2)}/${id.slice(2)}/elf`]: readBinary("usr/bin/orders"),
  });
  const { stdout } = sightline(["binaries", save(orders.bytes), "--format", "tsv"], undefined, { HOME });
  expect(stdout).toMatch(/orders\tfound\t.*\.debug\/\.build-id/);
});

describe("little is read", () => {
  async function bytesReadOf(path) {
    const read = new Map();
    const open = (file) => ({
      size: file.size,
      readInto(offset, target) {
        read.set(file.name, (read.get(file.name) ?? 0) + target.length);
        return platform.open(file).readInto(offset, target);
      },
    });
    const capture = await Capture.open({ ...platform, open }, fileOrFolderAt(save(orders.bytes)));
    await capture.programFiles.addBinaries([fileOrFolderAt(path)]);
    expect(countsByFunction(await capture.summary())).toEqual(truth);
    capture.close();
    return [...read].filter(([name]) => name.startsWith(path)).map(([, size]) => size);
  }

  test("of a sysroot of 50,000 files", async () => {
    const root = folderOf({ "opt/moved/orders": readBinary("usr/bin/orders") });
    for (let n = 0; n < 50_000; n++) {
      if (n < 100) mkdirSync(join(root, `lib${n}`));
      writeFileSync(join(root, `lib${n % 100}/lib${n}.so`), "\x7fELF");
    }
    expect(await bytesReadOf(root)).toHaveLength(1);
  });

  test("of a binary of 2 GB", async () => {
    const path = save(readBinary("usr/bin/orders"), join(scratch(), "orders"));
    truncateSync(path, 2.2e9);
    expect(await bytesReadOf(path)).toEqual([expect.toSatisfy((size) => size < 4 << 20)]);
  });
});
