import type { JSX } from "preact";
import type { AnnotatedInstruction } from "../../../analyses/annotate/query.ts";
import { LEVEL_NAMES, meanOf, PERCENTILES } from "../../../analyses/common/cost-columns.ts";
import type { LatencyPart } from "../../../analyses/common/site-histograms.ts";
import { formatCount, formatHex, formatShare, plural } from "../../../base/format.ts";
import { LEVELS } from "../../../core/enums.ts";
import { baseName } from "../../../io/folders.ts";
import type { InstructionInfo } from "../../../symbols/code.ts";
import { filterOfCode, Link, viewOfSamples, viewOfStep } from "../../components/links.tsx";
import { hasCapability } from "../../state/capture.ts";
import { runQuery } from "../../state/query.ts";
import { navigate } from "../../state/view.ts";

/** The total is issue and execution, and execution is translation and the rest. */
const PARTS: [LatencyPart, title: string][] = [
  ["total", "Total"],
  ["issue", "Wait to issue"],
  ["execution", "Execution"],
  ["translation", "of which translation"],
  ["rest", "and the rest"],
];

function Latencies({ instruction }: { instruction: AnnotatedInstruction }): JSX.Element {
  return (
    <table
      aria-label="Latency in cycles"
      title="Percentiles are exact below 64 cycles, and within 1.6% above"
    >
      <thead>
        <tr>
          <th scope="col" class="text">
            Cycles
          </th>
          {["Mean", ...PERCENTILES].map((title) => (
            <th key={title} scope="col">
              {title}
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {PARTS.map(([part, title]) => (
          <tr key={part}>
            <th scope="row" class="text">
              {title}
            </th>
            <td>{meanOf(instruction, part)?.toFixed(1)}</td>
            {PERCENTILES.map((p) => (
              <td key={p}>{formatCount(instruction.percentiles?.[part][p] ?? 0)}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** All that is known of the selected instruction. */
function goToFirstExecution({ address, binary }: InstructionInfo): void {
  void runQuery(
    "firstExecution",
    { address, binary },
    (found) => found && navigate(viewOfStep(found.tid, found.position)),
  );
}

export function InstructionDetails({ instruction }: { instruction: AnnotatedInstruction }): JSX.Element {
  const { address, asm, count, sums, frames, taken, conditional, cycles, timed } = instruction;
  const share = (part: number): string => `${formatCount(part)} (${formatShare(part / count)})`;
  const facts = [
    ...LEVELS.flatMap((level, n) =>
      n && sums?.levels[n] ? [`${LEVEL_NAMES[level]} ${share(sums.levels[n])}`] : [],
    ),
    !!sums?.tlbWalks && `TLB walks ${share(sums.tlbWalks)}`,
    conditional && count > 0 && `Taken ${share(taken ?? 0)}`,
    !!sums?.mispredicts && `Mispredicts ${share(sums.mispredicts)}`,
    cycles && timed && `About ${(cycles / timed).toFixed(2)} cycles each`,
  ];
  const places = frames.map(
    ({ inlined, file, line }) => `${inlined ?? instruction.function} at ${baseName(file)}:${line}`,
  );
  return (
    <section class="details-strip" aria-label="Selected instruction">
      <div class="grow">
        <p>
          <code>
            <strong>{formatHex(address)}</strong> {asm}
          </code>
        </p>
        <p class="muted">{places.join(", inlined into ")}</p>
        <p>
          {sums ? (
            <Link to={viewOfSamples(filterOfCode(instruction))}>{plural(count, "sample")}</Link>
          ) : hasCapability("latency") ? (
            "No samples"
          ) : (
            `Ran ${plural(count, "time")}`
          )}
          {facts.filter(Boolean).map((fact) => ` · ${fact}`)}
          {hasCapability("exactCounts") && count > 0 && (
            <>
              {" · "}
              <button class="link" onClick={() => goToFirstExecution(instruction)}>
                Step to its first execution
              </button>
            </>
          )}
        </p>
      </div>
      {sums && <Latencies instruction={instruction} />}
    </section>
  );
}
