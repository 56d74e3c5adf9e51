// Lays out a comparison of two runs as a table, for the command line, the page and the library. The first columns say
// what a row is about. A group of columns (before, after, change) follows for each amount that was measured.

import { baseName } from "../../io/folders.ts";
import { appended, column, type Column, field, type Report } from "../common/columns.ts";
import { MEMORY_LEVEL_NAMES } from "../common/cost-columns.ts";
import {
  capitalize,
  type Change,
  type ChangeRow,
  type ComparisonKey,
  type Comparison,
  difference,
  formatGrowth,
  formatSigned,
  isNoise,
  relativeGrowth,
  trendOf,
} from "./change.ts";

const FUNCTION = field<ChangeRow>("function", "Function", "text");
const BINARY = field<ChangeRow>("binary", "Binary", "text");

const SUBJECT_COLUMNS: Record<ComparisonKey, Column<ChangeRow>[]> = {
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
  level: [
    { ...field("level", "Level", "text"), label: ({ level = "unknown" }) => MEMORY_LEVEL_NAMES[level] },
  ],
  stack: [column("stack", "Stack", "text", ({ stack }) => stack?.join(";")), FUNCTION, BINARY],
};

/** An amount that is compared, such as the count or the latency. */
interface Amount {
  keyPrefix: string;
  title: string;
  isSampled: boolean;
  changeOf: (row: ChangeRow) => Change;
}

const TOTAL_LATENCY: Amount = {
  keyPrefix: "latency_",
  title: "Total latency",
  isSampled: true,
  changeOf: (row) => row.latency ?? row.count,
};

const EXECUTION_LATENCY: Amount = {
  keyPrefix: "execution_",
  title: "Execution",
  isSampled: true,
  changeOf: (row) => row.execution ?? row.count,
};

/** Something new has no percentage. */
function percentGrowth(change: Change): number | undefined {
  const growth = relativeGrowth(change);
  return Number.isFinite(growth) ? 100 * growth : undefined;
}

function noiseColumn({ keyPrefix, changeOf }: Amount): Column<ChangeRow> {
  return {
    ...column<ChangeRow>(
      `${keyPrefix}noise`,
      "Noise",
      "text",
      (row) => (isNoise(changeOf(row)) ? "yes" : "no"),
      "Whether sampling alone can explain the change",
    ),
    cssClass: () => "steady",
    label: (row) => (isNoise(changeOf(row)) ? "noise" : ""),
  };
}

function amountColumns(amount: Amount): Column<ChangeRow>[] {
  const { keyPrefix, title, changeOf } = amount;
  const columns: Column<ChangeRow>[] = [
    column(`${keyPrefix}before`, `${title} before`, "count", (row) => changeOf(row).before),
    column(`${keyPrefix}after`, `${title} after`, "count", (row) => changeOf(row).after),
    {
      ...column(`${keyPrefix}change`, "Change", "count", (row) => difference(changeOf(row))),
      cssClass: (row) => trendOf(changeOf(row)),
      label: (row) => formatSigned(difference(changeOf(row))),
    },
    {
      ...column(`${keyPrefix}percent`, "Change %", "mean", (row) => percentGrowth(changeOf(row))),
      cssClass: (row) => trendOf(changeOf(row)),
      label: (row) => formatGrowth(changeOf(row)),
      emptyText: "new",
    },
  ];
  if (amount.isSampled) columns.push(noiseColumn(amount));
  return columns;
}

export function changeReport({ by, unit, total, rows, notes }: Comparison): Report<ChangeRow> {
  const count: Amount = {
    keyPrefix: "",
    title: capitalize(unit),
    isSampled: total.count.noise !== undefined,
    changeOf: (row) => row.count,
  };
  const columns = [...SUBJECT_COLUMNS[by], ...amountColumns(count)];
  if (total.execution) columns.push(...amountColumns(EXECUTION_LATENCY).map(appended));
  if (total.latency) columns.push(...amountColumns(TOTAL_LATENCY));
  return { columns, rows, notes };
}
