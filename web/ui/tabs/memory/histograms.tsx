import type { JSX } from "preact";
import { LEVEL_NAMES } from "../../../analyses/common/cost-columns.ts";
import type { LevelRow } from "../../../analyses/memory/query.ts";
import { formatCount, plural } from "../../../base/format.ts";
import { Link, viewOfSamples } from "../../components/links.tsx";
import { Card } from "../../components/text.tsx";

/** The axis is logarithmic. Below 8 cycles a bar is one value. */
const BARS_PER_OCTAVE = 4;
const barOf = (cycles: number): number => Math.floor(BARS_PER_OCTAVE * Math.log2(Math.max(1, cycles)));
const startOf = (bar: number): number => Math.ceil(2 ** (bar / BARS_PER_OCTAVE));

export function Histograms({ levels }: { levels: LevelRow[] }): JSX.Element {
  const used = levels.flatMap(({ histograms }) => [...histograms.execution.keys()].map(barOf));
  const first = BARS_PER_OCTAVE * Math.floor(Math.min(...used) / BARS_PER_OCTAVE);
  const length = BARS_PER_OCTAVE * (Math.floor(Math.max(...used) / BARS_PER_OCTAVE) + 1) - first;
  return (
    <Card
      title="Execution latency of loads, by level"
      action={<span class="muted small">cycles, each row to its own scale</span>}
    >
      <div class="histograms">
        {levels.map(({ level, histograms, percentiles }) => {
          const { p50, p99 } = percentiles.execution;
          const bars = Array<number>(length).fill(0);
          histograms.execution.forEach((count, bucket) => (bars[barOf(bucket) - first] += count));
          const tallest = Math.max(...bars);
          return (
            <div key={level}>
              <Link to={viewOfSamples({ ops: ["load"], levels: [level] })}>{LEVEL_NAMES[level]}</Link>
              <div
                class="bars"
                role="img"
                aria-label={`Half take at most ${p50} cycles, and 99% at most ${p99}`}
              >
                {bars.map((count, n) => (
                  <span key={n} title={`${plural(count, "load")} from ${startOf(first + n)} cycles`}>
                    {count > 0 && <i style={{ height: `${Math.max(4, (100 * count) / tallest)}%` }} />}
                  </span>
                ))}
              </div>
            </div>
          );
        })}
        <div>
          <span />
          <div class="octaves muted">
            {Array.from({ length: length / BARS_PER_OCTAVE }, (_, n) => (
              <span key={n}>{formatCount(startOf(first + n * BARS_PER_OCTAVE))}</span>
            ))}
          </div>
        </div>
      </div>
    </Card>
  );
}
