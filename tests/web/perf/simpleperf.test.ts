// Tests what Android's simpleperf adds to the perf.data format, laid out as its record_file_format.h and
// record_file.proto describe it, and libraries inside an APK.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { concat, u32, u64, u8 } from "../../../tools/simulator/bytes.ts";
import { buildEtmCase, functionCounts, loadProgram, loadRun, SYMFS } from "../../../tools/simulator/cases.ts";
import { loadElf } from "../../../tools/simulator/elf.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { encodeRecord, RecordType } from "../../../tools/simulator/perf/records.ts";
import { OpenZstdFrame } from "../../../tools/simulator/perf/zstd.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { writeZip } from "../../../web/io/archives/zip.ts";
import { sourceOfBytes } from "../../../web/io/byte-source.ts";
import { sightline } from "../support/cli.ts";
import { countsByFunction, open } from "../support/engine.ts";
import { folderOf, readBinary, save } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";
import { mapOf } from "../support/reports.ts";
import { countersCapture, load } from "../support/spe-samples.ts";

const Feature = { FILE: 128, META_INFO: 129, FILE2: 132, INIT_MAP: 134 };
const texts = (...list) => Buffer.from(list.map((text) => `${text}\0`).join(""));
const sized = (bytes) => concat(u32(bytes.length), bytes);
const META_INFO = texts(
  "product_props",
  "Acme:Phone:phone",
  "android_version",
  "15",
  "event_type_info",
  "cpu-cycles,9,0",
);

const varint = (value) =>
  value < 128 ? [value] : [0x80 | (value % 128), ...varint(Math.floor(value / 128))];
/** Encodes a protobuf message from pairs of a field number and a value. */
const message = (...fields) =>
  concat(
    ...fields.flatMap(([number, value]) =>
      typeof value === "number"
        ? [u8(number << 3, ...varint(value))]
        : [u8((number << 3) | 2, ...varint(value.length)), Buffer.from(value)],
    ),
  );

describe("the symbols in the capture name its samples", () => {
  const path = "/system/lib64/libui.so";
  const symbols = [
    [0x5000, 0x40, "draw"],
    [0x5040, 0x10, "measure"],
  ];

  test.each([
    [
      Feature.FILE,
      concat(
        texts(path),
        u32(2),
        u64(0x5000),
        u32(2),
        ...symbols.flatMap(([address, size, name]) => [u64(address), u32(size), texts(name)]),
        u64(0x4000),
      ),
    ],
    [
      Feature.FILE2,
      message(
        [1, path],
        [2, 2],
        [3, 0x5000],
        ...symbols.map(([address, size, name]) => [4, message([1, address], [2, size], [3, name])]),
        [6, message([1, 0x4000])],
      ),
    ],
  ])("from feature %i", async (feature, section) => {
    const map = (file, origin) =>
      file.mmap(origin, { path, start: 0x7000_0000, length: 0x1000, offset: 0x4000 });
    const file = perfSampleFile(map, [0x7000_0000, 0x7000_003c, 0x7000_0040]);
    file.features.set(feature, sized(section)).set(Feature.META_INFO, META_INFO);
    const capture = await open(file.toBuffer());
    expect(countsByFunction(await capture.summary())).toEqual(mapOf({ draw: 2, measure: 1 }));
    expect(capture.info).toMatchObject({
      machine: { android: "Acme Phone Android 15" },
      sampled: [{ name: "cpu-cycles", samples: 3 }],
    });
  });

  test("also of the code that ART has compiled, which have run-time addresses", async () => {
    const jit = {
      path: "perf.data_jit_app_cache:100-900",
      start: 0x4ce0_2ac0,
      length: 0x80,
      extraProtection: 0x4000,
    };
    const file = perfSampleFile((perfData, origin) => perfData.mmap(origin, jit), [jit.start + 8]);
    file.features.set(
      Feature.FILE2,
      sized(message([1, jit.path], [2, 2], [4, message([1, jit.start], [2, 0x80], [3, "Main.run"])])),
    );
    // Its tracing data once lay inside the record.
    file.raw(0, encodeRecord(66, concat(u32(60), Buffer.alloc(60))));
    expect(countsByFunction(await (await open(file.toBuffer())).summary())).toEqual(mapOf({ "Main.run": 1 }));
  });

  test("also of a JIT compiler's map, whose code has no mapping", async () => {
    const start = 0x7c79_304d_9000;
    const file = perfSampleFile(() => {}, [start, start + 0xffe, start + 0xfff]);
    const symbol = message([1, start], [2, 0xfff], [3, "generic_jit_symbol_one"]);
    file.features.set(Feature.FILE2, sized(message([1, `perf-${PID}.map`], [2, 4], [4, symbol])));
    expect(countsByFunction(await (await open(file.toBuffer())).summary())).toEqual(
      mapOf({ generic_jit_symbol_one: 2, "[unknown]": 1 }),
    );
  });

  test("and so does its kallsyms, which is split over records", async () => {
    const start = 0xffffffc000080000n;
    const file = perfSampleFile(
      (perfData) => perfData.mapKernel({ start, length: 0x1000 }),
      [start + 0x104n],
    );
    const whole = concat(
      u32(0x8001, 0),
      sized(Buffer.from("ffffffc000080000 T _text\nffffffc000080100 t schedule\n")),
    );
    for (const part of [whole.subarray(0, 24), whole.subarray(24)]) file.raw(0, encodeRecord(0x8004, part));
    file.raw(0, encodeRecord(0x8005));
    expect(countsByFunction(await (await open(file.toBuffer(), { symbols: [] })).summary())).toEqual(
      mapOf({ schedule: 1 }),
    );
  });
});

describe("a library inside an APK", () => {
  const library = loadElf("/lib/libshapes.so");
  const MEMBER = "lib/arm64-v8a/libshapes.so";
  const { offset, address } = library.code;

  async function apk() {
    const chunks = [];
    const members = [
      ["lib/arm64-v8a/libother.so", readBinary("usr/bin/shopd")],
      [MEMBER, readBinary("lib/libshapes.so")],
    ];
    await writeZip(
      members.map(([name, bytes]) => [name, sourceOfBytes(bytes)]),
      async (bytes) => {
        chunks.push(bytes.slice());
      },
      () => {},
    );
    return Buffer.concat(chunks);
  }

  test.each([
    ["simpleperf", () => ({ path: `/data/app/a/base.apk!/${MEMBER}`, offset })],
    [
      "perf",
      (zip) => ({
        path: "/data/app/a/base.apk",
        offset: zip.indexOf(readBinary("lib/libshapes.so")) + offset,
      }),
    ],
  ])("is found as %s records it", async (_, mapping) => {
    const zip = await apk();
    const map = (file, origin) => file.mmap(origin, { ...mapping(zip), start: 0x7000_0000, length: 0x1000 });
    const bytes = perfSampleFile(map, [
      0x7000_0000n + library.symbol("shapes_perimeter").address - address,
    ]).toBuffer();
    const symbols = [join(folderOf({ "base.apk": zip }), "base.apk")];
    expect(countsByFunction(await (await open(bytes, { symbols })).summary())).toEqual(
      mapOf({ shapes_perimeter: 1 }),
    );
  });
});

test("trace that `-z` has compressed is decoded, with the first mappings in a feature", async () => {
  const session = new EtmSession();
  const { file } = session;
  const auxtrace = file.auxtrace.bind(file);
  const raw = file.raw.bind(file);
  const first = [];
  file.auxtrace = (time, queue, offset, data) =>
    auxtrace(time, queue, offset, concat(new OpenZstdFrame().flush(data), u8(1, 0, 0)));
  file.raw = (time, record) => {
    if (record[0] !== RecordType.MMAP2) return raw(time, record);
    first.push(record);
    return file;
  };
  session.run(PID, "orders", [0]);
  file.features.set(Feature.META_INFO, META_INFO).set(Feature.INIT_MAP, concat(...first));
  const capture = await open(session.finish().toBuffer({ compression: "COMPRESSED" }));
  expect(countsByFunction(await capture.summary())).toEqual(functionCounts(session.threadSlices));

  const offset = await capture.query(QUERIES.packetOfStep, {}, { tid: PID, position: 0 });
  const { rows } = await capture.query(QUERIES.packets, {}, { offset, before: 0, after: 1 });
  expect([offset > capture.file.size, rows]).toMatchObject([true, [{ offset, kind: "atoms" }]]);
});

test("an SPE sample that `-z` has compressed leads to its own packets", async () => {
  function prepare(file) {
    const auxtrace = file.auxtrace.bind(file);
    const toBuffer = file.toBuffer.bind(file);
    file.auxtrace = (time, queue, offset, data) =>
      auxtrace(time, queue, offset, concat(new OpenZstdFrame().flush(data), u8(1, 0, 0)));
    file.toBuffer = () => toBuffer({ compression: "COMPRESSED" });
    file.features.set(Feature.META_INFO, META_INFO);
  }
  const capture = await open(countersCapture([[load(0x1000), load(0x2000)]], { prepare }));
  const [, { offset }] = await (await capture.query(QUERIES.sampleList, {}, {})).rows(0, 2);
  const { sample } = await capture.query(QUERIES.decodedAt, {}, { offset, cpu: 0 });
  expect([offset > capture.file.size, sample.dataVa]).toEqual([true, 0x2000n]);
});

test("the AutoFDO profile has what the emulator ran", () => {
  const { bias, elf } = loadProgram("orders");
  const { path } = loadRun("orders");
  const truth = new Map();
  const add = (counts, key, count) => counts.set(key, (counts.get(key) ?? 0) + count);
  const shift = bias + Number(elf.code.address) - elf.code.offset;
  for (let at = 0; at < path.length; at += 2) {
    for (let pc = path[at]; pc < path[at + 1]; pc += 4) add(truth, pc - shift, 1);
  }

  const { stdout } = sightline([
    "export",
    save(buildEtmCase("ete-orders").bytes),
    "--symbols",
    SYMFS,
    "--format",
    "autofdo",
  ]);
  const counts = new Map();
  for (const [, from, to, count] of stdout.matchAll(/^(\w+)-(\w+):(\d+)$/gm)) {
    for (let pc = parseInt(from, 16); pc <= parseInt(to, 16); pc += 4) add(counts, pc, Number(count));
  }
  expect(counts).toEqual(truth);
  expect(stdout).toContain(`// build_id: 0x${elf.buildId.toString("hex")}\n// /usr/bin/orders\n`);
});
