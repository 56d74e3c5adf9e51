/** The table of a comparison. */
import { baseName } from "../../io/folders.ts";
import { appended, column, type Column, field, type Report } from "../common/columns.ts";
import { LEVEL_NAMES } from "../common/cost-columns.ts";
import {
  type Change,
  type ChangeRow,
  type Compared,
  type Comparison,
  difference,
  formatGrowth,
  growth,
  isNoise,
  signed,
  trendOf,
} from "./change.ts";

const FUNCTION = field<ChangeRow>("function", "Function", "text");
const BINARY = field<ChangeRow>("binary", "Binary", "text");

const SUBJECTS: Record<Compared, Column<ChangeRow>[]> = {
  function: [FUNCTION, BINARY],
  binary: [BINARY],
  source: [
    {
      ...column("source", "Source", "text", ({ file, line }) => file && `${baseName(file)}:${line}`),
      width: 18,
    },
    FUNCTION,
    BINARY,
    field("file", "File", "text"),
    column("lineno", "Line", "id", ({ line }) => line),
  ],
  level: [{ ...field("level", "Level", "text"), label: ({ level = "unknown" }) => LEVEL_NAMES[level] }],
  stack: [column("stack", "Stack", "text", ({ stack }) => stack?.join(";")), FUNCTION, BINARY],
};

function changeColumns(
  prefix: string,
  [before, after]: [string, string],
  isSampled: boolean,
  changeOf: (row: ChangeRow) => Change,
): Column<ChangeRow>[] {
  const noise = column<ChangeRow>(
    `${prefix}noise`,
    "Noise",
    "text",
    (row) => (isNoise(changeOf(row)) ? "yes" : "no"),
    "Whether sampling alone can explain the change",
  );
  return [
    column(`${prefix}before`, before, "count", (row) => changeOf(row).before),
    column(`${prefix}after`, after, "count", (row) => changeOf(row).after),
    {
      ...column(`${prefix}change`, "Change", "count", (row) => difference(changeOf(row))),
      tone: (row) => trendOf(changeOf(row)),
      label: (row) => signed(difference(changeOf(row))),
    },
    {
      ...column(`${prefix}percent`, "Change %", "mean", (row) =>
        Number.isFinite(growth(changeOf(row))) ? 100 * growth(changeOf(row)) : undefined,
      ),
      label: (row) => formatGrowth(changeOf(row)),
      tone: (row) => trendOf(changeOf(row)),
      absent: "new",
    },
    ...(isSampled
      ? [
          {
            ...noise,
            tone: () => "steady",
            label: (row: ChangeRow) => (isNoise(changeOf(row)) ? "noise" : ""),
          },
        ]
      : []),
  ];
}

export function changeReport({ by, unit, total, rows, notes }: Comparison): Report<ChangeRow> {
  const name = unit[0].toUpperCase() + unit.slice(1);
  const isSampled = total.count.noise !== undefined;
  const ofLatency = changeColumns(
    "latency_",
    ["Total latency before", "Total latency after"],
    true,
    (row) => row.latency ?? row.count,
  );
  const ofExecution = changeColumns(
    "execution_",
    ["Execution before", "Execution after"],
    true,
    (row) => row.execution ?? row.count,
  );
  return {
    columns: [
      ...SUBJECTS[by],
      ...changeColumns("", [`${name} before`, `${name} after`], isSampled, (row) => row.count),
      ...(total.execution ? ofExecution.map(appended) : []),
      ...(total.latency ? ofLatency : []),
    ],
    rows,
    notes,
  };
}
