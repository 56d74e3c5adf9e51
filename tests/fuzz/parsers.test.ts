// Gives each TypeScript parser seeded mutations of a valid input. It must return a result or throw an
// InputError, and nothing else.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { buffer } from "node:stream/consumers";
import { deflateSync, inflateSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { buildEtmCase, buildSpeCase, SYMFS } from "../../tools/simulator/cases.ts";
import { ordersDump } from "../../tools/simulator/etm/dumps.ts";
import { JitDumpWriter } from "../../tools/simulator/perf/jit-dump.ts";
import { InputError } from "../../web/base/input-error.ts";
import { readFrames } from "../../web/importers/frames.ts";
import { parseIni } from "../../web/importers/ini.ts";
import { guessRawFormat } from "../../web/importers/raw-dump.ts";
import { listTar } from "../../web/io/archives/tar.ts";
import { listZip, findZipDataOffset } from "../../web/io/archives/zip.ts";
import { sourceOfBytes } from "../../web/io/byte-source.ts";
import { FieldReader, tryParse } from "../../web/io/fields.ts";
import { summarizeAbilities, runChecks } from "../../web/perf/advice/doctor.ts";
import { recordCommandFor } from "../../web/perf/advice/recipes.ts";
import { RecordCommand } from "../../web/perf/advice/record-command.ts";
import { readSystemInfo } from "../../web/perf/advice/sysfs.ts";
import { EventTable } from "../../web/perf/events.ts";
import { Features } from "../../web/perf/features.ts";
import { describeRecord } from "../../web/perf/record-text.ts";
import { readRecording } from "../../web/perf/recording.ts";
import { parseManifest } from "../../web/share/bundle/manifest.ts";
import { decodeView } from "../../web/share/link/decode.ts";
import { decodeSnapshot } from "../../web/share/snapshot/format.ts";
import { parseJitDump } from "../../web/symbols/jit-dump-parser.ts";
import { JitElf } from "../../web/symbols/jit-elf.ts";
import { jitRanges } from "../../web/symbols/jit-ranges.ts";
import { parseJitMap, parseKallsyms } from "../../web/symbols/symbol-lists.ts";
import { decodeText } from "../../web/io/text-files.ts";
import { open } from "../web/support/engine.ts";
import { perfSampleFile } from "../web/support/perf-samples.ts";

const SETTINGS = { seed: 1, numRuns: 1500 };
const frozen = (name) => new URL(`../frozen/${name}`, import.meta.url).pathname;
const text = (parse) => (bytes) => parse(decodeText(bytes));

/**
 * Overwrites a few locations, mostly near either end, with small and with huge numbers, and may cut the end
 * off.
 */
function mutationsOf(good) {
  const near = fc.nat(Math.min(good.length, 1500) - 1);
  const offset = fc.oneof(
    near,
    near.map((n) => good.length - 1 - n),
    fc.nat(good.length - 1),
  );
  const bytes = fc.oneof(
    fc.uint8Array({ minLength: 1, maxLength: 8 }),
    fc.constantFrom(0, 0xff).map((byte) => Buffer.alloc(4, byte)),
  );
  return fc
    .tuple(fc.array(fc.tuple(offset, bytes), { minLength: 1, maxLength: 6 }), fc.option(offset, { freq: 2 }))
    .map(([changes, end]) => {
      const changed = Buffer.from(good);
      for (const [at, value] of changes) changed.set(value.subarray(0, good.length - at), at);
      return changed.subarray(0, end ?? undefined);
    });
}

async function indexed(bytes) {
  const { auxSegments, traceBytes } = await readRecording(sourceOfBytes(bytes), {
    zstd: () => ({ push: () => [], close() {} }),
  });
  expect(
    auxSegments.filter(({ offset, size }) => !(offset >= 0 && size > 0 && offset + size <= bytes.length)),
  ).toEqual([]);
  expect(auxSegments.reduce((sum, { size }) => sum + size, 0)).toBeLessThanOrEqual(traceBytes);
}

const snapshotLink = () => /snapshot=([\w-]+)/.exec(readFileSync(frozen("v1-links.json"), "utf8"))[1];

test.each([
  ["perf.data with CoreSight", () => buildEtmCase("etm4-per-thread").bytes, indexed],
  ["a pipe with SPE", () => buildSpeCase("spe-pipe").bytes, indexed],
  [
    "ordinary samples",
    () =>
      perfSampleFile(
        (file, origin) => file.mapBinary(origin, "/usr/bin/sieve"),
        [[0x400100, 0x400200], 0x400104],
      ).toBuffer(),
    async (bytes) => {
      const capture = await open(bytes, { symbols: [] });
      await capture.summary({}, { stacks: true }).finally(() => capture.close());
    },
    200,
  ],
  [
    "tar",
    () =>
      execFileSync("tar", [
        "-cf",
        "-",
        "--format=pax",
        "--mtime=@0",
        "--sort=name",
        "--pax-option=delete=atime,delete=ctime,a=b",
        "-C",
        SYMFS,
        "lib",
      ]),
    async (bytes) => {
      const { files } = await listTar({ name: "a", start: 0, size: bytes.length }, sourceOfBytes(bytes));
      expect(files.filter(({ start, size }) => !(size >= 0 && start + size <= bytes.length))).toEqual([]);
    },
  ],
  [
    "zip",
    () => readFileSync(frozen("v1.sightline")),
    async (bytes) => {
      for (const entry of (await listZip(sourceOfBytes(bytes)))?.values() ?? []) {
        await findZipDataOffset(sourceOfBytes(bytes), entry);
      }
    },
  ],
  [
    "a bundle's manifest",
    () => execFileSync("unzip", ["-p", frozen("v1.sightline"), "*.json"]),
    text((input) => parseManifest("a", input)),
  ],
  [
    "a snapshot link",
    () => inflateSync(Buffer.from(snapshotLink(), "base64url")),
    (bytes) => decodeSnapshot(deflateSync(bytes).toString("base64url")),
  ],
  [
    "a view link",
    () =>
      Buffer.from(
        "v=1&tab=packets&offset=0x10&cpu=1,2&time=1-2&at=0x4&step=1:2&zoom=1:2&call=1:2:3&address=10-20",
      ),
    text(decodeView),
  ],
  [
    "kallsyms",
    () => Buffer.from("ffff800080000000 T _text\nffff800080000040 t walk\t[ext4]\n".repeat(3)),
    text(parseKallsyms),
  ],
  [
    "a JIT map",
    () => Buffer.from("7f0000 40 first(int)\n0x7f0040 0x10 second\n".repeat(3)),
    text(parseJitMap),
  ],
  [
    "a JIT compiler's dump",
    () => {
      const code = Buffer.alloc(24, 0x1f);
      const lines = [
        [0, 1, "/a.js"],
        [8, 2, "/b.js"],
      ];
      return new JitDumpWriter(700)
        .load({ time: 1, name: "JS:*first /a.js:1:1", address: 0x7f0000, code, lines })
        .load({ time: 2, name: "second", address: 0x7f0010, code, lines })
        .move(3, 0, 0x7f0020)
        .toBuffer();
    },
    async (bytes) => {
      const dump = await parseJitDump(sourceOfBytes(bytes));
      const ranges = jitRanges(dump, { toRecordTime: (time) => time, certainFrom: (time) => time + 1n });
      expect(ranges.filter(({ start, end }) => start >= end || end >= 2n ** 64n)).toEqual([]);
      // The ELF file is written from the dump's bytes, and then thrown away.
      const platform = {
        open: () => sourceOfBytes(bytes),
        writeTemporaryFile: (_name, chunks) => buffer(chunks),
      };
      await new JitElf({ name: "jit-700.dump" }, dump).write(platform);
    },
    500,
  ],
  [
    "an .ini file",
    () => Buffer.from("[device]\nname=cpu_0 ; first\n[regs]\nPC(size:64)=0x10\n"),
    text(parseIni),
  ],
  [
    "a command line",
    () => Buffer.from("perf record -aT -e cs_etm/@a,b=1/u -m 8,4M --cpu=1 -Se -- ./a -b"),
    text((input) => RecordCommand.parse(input.split(" "))?.enlarge("trace", 64).userOnly().toString()),
  ],
  [
    "a raw dump",
    () => ordersDump().framed.subarray(0, 2048),
    async (bytes) => {
      await guessRawFormat(sourceOfBytes(bytes));
      for (const framing of ["port", "dstream"]) {
        for await (const frames of readFrames(sourceOfBytes(bytes), framing)) {
          expect(frames.length % 16).toBe(0);
        }
      }
    },
    300,
  ],
])("%s", async (_, good, parse, numRuns = SETTINGS.numRuns) => {
  const bytes = good();
  await parse(bytes);
  const survives = async (changed) => {
    try {
      await parse(changed);
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
    }
  };
  await fc.assert(fc.asyncProperty(mutationsOf(bytes), survives), { ...SETTINGS, numRuns });
});

/** Generates the body of a record, mostly of small 32-bit words, so that its counts and lengths often fit. */
const fields = fc
  .array(fc.oneof(fc.nat(12), fc.nat(2 ** 32 - 1), fc.constant(0)), { maxLength: 60, size: "max" })
  .map((words) => FieldReader.of(new Uint8Array(Uint32Array.from(words).buffer)));

test("a feature section, perf's or simpleperf's, is read or found to be damaged", () => {
  const features = [...Array(256).keys()].filter((bit) => new Features().knows(bit));
  const outcomes = new Set();
  fc.assert(
    fc.property(fc.constantFrom(...features), fields, (bit, input) => {
      outcomes.add(tryParse(() => new Features().add(bit, input)));
    }),
    { seed: 1, numRuns: 20_000 },
  );
  expect(outcomes.size).toBe(2);
});

test("any record has a description", () => {
  fc.assert(
    fc.property(fc.nat(90), fc.nat(0xffff), fields, (type, misc, input) =>
      /^[A-Z]/.test(describeRecord(type, misc, input, new EventTable()).text),
    ),
    { seed: 1, numRuns: 20_000 },
  );
});

test("whatever sysfs holds, a command is made of plain words", () => {
  const contents = fc.array(
    fc.oneof(
      fc.string(),
      fc.constantFrom("0-99999", "config:0-99", "config:9-1", "0x28000ea1", "1e400", "-5"),
    ),
    { minLength: 1 },
  );
  const names = ["arm_spe_0", "cpu0", "timestamp", "contextid", "tmc_etr0", "out:0"];
  fc.assert(
    fc.property(contents, (texts) => {
      let next = 0;
      const tree = {
        read: () => texts[next++ % texts.length],
        list: () => names,
        linkTarget: () => "tmc_etr0",
      };
      const published = readSystemInfo(tree, tree);
      const wishes = ["trace", "memory"].map((goal) => ({ goal, scope: "thread" }));
      expect(runChecks(published, wishes).length).toBeGreaterThan(2);
      for (const wish of wishes) {
        expect(recordCommandFor(wish, summarizeAbilities(published))).toMatch(
          /^(sudo )?perf record( [\w=,/.-]+)+$/,
        );
      }
    }),
    { seed: 1, numRuns: 300 },
  );
});
