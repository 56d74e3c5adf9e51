// Tests trace and samples in the kernel, with code and names from vmlinux, kcore, kallsyms and modules. The
// expected counts are those of the instructions in vmlinux.S and module.S in
// tools/simulator/programs/fixtures.

import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { concat, padded, u16, u32, u64 } from "../../../tools/simulator/bytes.ts";
import { SYMFS } from "../../../tools/simulator/cases.ts";
import { loadElf } from "../../../tools/simulator/elf.ts";
import { PacketWriter } from "../../../tools/simulator/etm/packets.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";
import { sightline } from "../support/cli.ts";
import { countsByFunction, findingIds, open } from "../support/engine.ts";
import { folderOf, readBinary, save, SAVED_AS, scratch } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";
import { mapOf, reportedCounts } from "../support/reports.ts";

const vmlinux = loadElf("/boot/vmlinux");
const KO = "/lib/modules/fake-device.ko";
/** The addresses at which KASLR has put the kernel and the module. */
const TEXT = 0xffffb1c240000000n;
const MODULE = 0xffffb1c23f000000n;
const at = (name) => TEXT + vmlinux.symbol(name).address - vmlinux.symbol("_text").address;
const mapKernel = (file) => file.mapKernel({ start: TEXT, length: 0x2000, buildId: vmlinux.buildId });

const line = (address, name, more = "") => `${address.toString(16)} T ${name}${more}\n`;
const KALLSYMS = vmlinux.symbols
  .filter(({ name, isFunction }) => isFunction || name.endsWith("text"))
  .map(({ name }) => line(at(name), name))
  .join("");

/**
 * Returns a capture of a kernel at the exception level `el`. Its trace begins at `start`, and `write` adds
 * the rest.
 */
function traced(start, write, el = 2) {
  const session = new EtmSession({ timestamps: "none" });
  const origin = { pid: PID, cpu: 0, time: START_NS };
  mapKernel(session.file).exec(origin, "job");
  session.file.mapModule({ path: KO, start: MODULE, length: 0x1000, buildId: loadElf(KO).buildId });
  session.announceCpu(origin);
  const trace = write(new PacketWriter().sync().traceOn().farAddress(start, { el, vmid: PID }));
  session.buffer({ ...origin, time: START_NS + 9000 }, trace.view());
  return session.finish().toBuffer();
}

/** An ELF core file with one segment. */
function kcoreOf(address, code) {
  const header = concat(
    Buffer.from("\x7fELF\x02\x01\x01"),
    Buffer.alloc(9),
    u16(4, 183),
    u32(1),
    u64(0, 64, 0),
    u32(0),
    u16(64, 56, 1, 0, 0, 0),
  );
  return concat(
    padded(concat(header, u32(1, 7), u64(4096, address, 0, code.length, code.length, 4096)), 4096),
    code,
  );
}

const systemCall = traced(at("el0_sync"), (trace) =>
  trace
    .atoms("ENE")
    .farAddress(at("el0_sync") + 8n)
    .atoms("EE"),
);
const SYSTEM_CALL = mapOf({ el0_sync: 3, invoke_syscall: 4, ret_to_user: 2 });

test("a kernel at EL2 is followed through vmlinux, wherever it was loaded", async () => {
  const capture = await open(systemCall);
  expect(countsByFunction(await capture.summary())).toEqual(SYSTEM_CALL);
  expect(capture.health().findings).toContainEqual(
    expect.objectContaining({ id: "kernel-patched", severity: "note" }),
  );
});

test("EL1 is then a guest, and is not followed through the host's kernel", async () => {
  const capture = await open(traced(at("el0_sync"), (trace) => trace.atoms("ENE"), 1));
  expect((await capture.summary()).count).toBe(0);
  expect(await findingIds(capture)).toContain("unmapped-code");
});

describe("a kernel that has made a NOP of a call", () => {
  const live = Buffer.from(vmlinux.code.bytes);
  live.writeUInt32LE(0xd503201f, Number(at("el0_irq") - TEXT) + 4);
  const data = traced(at("el0_irq"), (trace) => trace.atoms("EE"));
  const truth = mapOf({ el0_irq: 3, ret_to_user: 2 });
  const folder = () =>
    join(
      folderOf({
        "perf.data/data": data,
        "perf.data/kcore_dir/kcore": kcoreOf(TEXT, live),
        "perf.data/kcore_dir/kallsyms": KALLSYMS,
      }),
      "perf.data",
    );

  test("is followed through kcore", () => expect(reportedCounts(folder())).toEqual(truth));
  test("even if there is a vmlinux", () =>
    expect(reportedCounts(folder(), "--symbols", SYMFS)).toEqual(truth));

  test("and its bundle gives the same", () => {
    const bundle = join(scratch(), "a.sightline");
    sightline(["bundle", folder(), "--symbols", SYMFS, "-o", bundle]);
    expect(reportedCounts(bundle)).toEqual(truth);
  });

  test("disagrees with vmlinux, which is said, with how to record kcore", async () => {
    const interrupted = traced(at("el0_irq"), (trace) =>
      trace.bytes([0x06, 0x1d]).farAddress(at("el0_irq") + 12n),
    );
    const capture = await open(interrupted);
    await capture.summary();
    expect(capture.health().findings[0]).toMatchObject({
      id: "kernel-patched",
      severity: "warning",
      message: expect.stringMatching(/disagrees with vmlinux.*patches its own code/),
      fix: expect.stringContaining("--kcore"),
    });
  });
});

describe("a module", () => {
  const probe = (start) =>
    traced(start, (trace) =>
      trace
        .atoms("EE")
        .farAddress(start + 8n)
        .atoms("EE")
        .farAddress(start + 12n)
        .atoms("EE"),
    );
  const truth = mapOf({ probe_device: 4, read_status: 2, handle_irq: 2, report_fault: 3 });
  const BEHIND_STUBS = MODULE + 0x40n;
  const boot = join(SYMFS, "boot");

  test("is laid out and linked against vmlinux", async () => {
    expect(countsByFunction(await (await open(probe(BEHIND_STUBS))).summary())).toEqual(truth);
  });

  test("can be compressed", () => {
    const root = folderOf({ "x/fake-device.ko.gz": gzipSync(readBinary(KO)) });
    expect(reportedCounts(save(probe(BEHIND_STUBS)), "--symbols", root, "--symbols", boot)).toEqual(truth);
  });

  test("lies where kallsyms says", () => {
    const moduleLines =
      line(MODULE + 0x400n, "probe_device", "\t[fake_device]") +
      line(MODULE + 0x100n, "report_fault", "\t[fake_device]");
    const list = join(folderOf({ kallsyms: KALLSYMS + moduleLines }), "kallsyms");
    expect(reportedCounts(save(probe(MODULE + 0x400n)), "--symbols", SYMFS, "--symbols", list)).toEqual(
      truth,
    );
  });
});

describe("kallsyms names samples", () => {
  const bytes = perfSampleFile(mapKernel, [
    at("handle_irq"),
    at("handle_irq") + 4n,
    at("el0_sync") + 8n,
  ]).toBuffer();
  const truth = mapOf({ handle_irq: 2, el0_sync: 1 });

  test.each(Object.keys(SAVED_AS))("saved as %s, under any name", async (encoding) => {
    const symbols = [save(SAVED_AS[encoding](KALLSYMS), join(scratch(), "symbols.txt"))];
    expect(countsByFunction(await (await open(bytes, { symbols })).summary())).toEqual(truth);
  });

  test("by the last name of an address, as perf does", async () => {
    const symbols = [folderOf({ kallsyms: KALLSYMS + line(at("el0_sync"), "alias") })];
    expect(countsByFunction(await (await open(bytes, { symbols })).summary())).toEqual(
      mapOf({ handle_irq: 2, alias: 1 }),
    );
  });

  test("though it is of another boot", async () => {
    const symbols = [folderOf({ kallsyms: KALLSYMS.replaceAll("ffffb1c2", "ffffa000") })];
    expect(countsByFunction(await (await open(bytes, { symbols })).summary())).toEqual(truth);
  });

  test("but not if its addresses were hidden", async () => {
    const symbols = [folderOf({ kallsyms: KALLSYMS.replace(/^\w+/gm, "0".repeat(16)) })];
    expect(await findingIds(await open(bytes, { symbols }))).toContain("missing-binary");
  });
});

test("the vDSO is found in a build-ID cache", async () => {
  const library = loadElf("/lib/libshapes.so");
  const id = library.buildId.toString("hex");
  const map = (file, origin) =>
    file.mmap(origin, { path: "[vdso]", start: 0x7000_0000, length: 0x2000, buildId: library.buildId });
  const bytes = perfSampleFile(map, [0x7000_0000n + library.symbol("shapes_perimeter").address]).toBuffer();
  const symbols = [
    folderOf({ [`.build-id/${id.slice(0, 2)}/${id.slice(2)}/vdso`]: readBinary("lib/libshapes.so") }),
  ];
  expect((await (await open(bytes, { symbols })).summary()).functions).toMatchObject([
    { name: "shapes_perimeter", binary: "[vdso]", count: 1 },
  ]);
});
