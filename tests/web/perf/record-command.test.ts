// Tests the editing of a capture's `perf record` command line, by which Sightline suggests how to record
// better.

import { expect, test } from "vitest";
import { RecordCommand } from "../../../web/perf/advice/record-command.ts";

test.each([
  [
    "/usr/bin/perf record -aT -ecs_etm/@tmc_etr0,cycacc/k -m,8M sleep -m 1",
    "perf record -a -T -e cs_etm/@tmc_etr0,timestamp=1/k -m ,64M -- sleep -m 1",
  ],
  [
    "perf record --event=cs_etm// --filter start --mmap-pages 64,32768 -Se -z3 --kcore -p 5",
    "perf record -e cs_etm/timestamp=1/ --filter start -Se -z3 --kcore -p 5 -m 64,512M",
  ],
  [
    "perf record -e {cycles,cs_etm/timestamp=0/u} -o - -- ./a;b",
    "perf record -e '{cycles,cs_etm/timestamp=1/u}' -o - -m ,64M -- './a;b'",
  ],
])("`%s` is corrected and keeps the rest", (given, expected) => {
  const command = RecordCommand.parse(given.split(" ")).terms({ timestamp: 1, cycacc: undefined });
  expect(command.enlarge("trace", 64).toString()).toBe(expected);
});
