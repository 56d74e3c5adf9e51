/** Every report, by what a row stands for. */
import type { Axis } from "../core/enums.ts";
import type { Selected } from "../engine/capture.ts";
import type { Summary } from "../engine/summary/summary.ts";
import { edgeReport } from "./calls/columns.ts";
import type { Report } from "./common/columns.ts";
import { fileCoverageReport, functionCoverageReport } from "./coverage/columns.ts";
import { branchReport, instructionReport, sourceReport, targetReport } from "./hot-code/columns.ts";
import type { HotCode } from "./hot-code/query.ts";
import type { QueryName, QueryOptions, QueryResult } from "./index.ts";
import {
  cacheLineReport,
  dataReport,
  eventReport,
  levelReport,
  mappingReport,
  nodeReport,
  operationReport,
  pageReport,
} from "./memory/columns.ts";
import { binaryReport, cpuReport, functionReport, threadReport } from "./profile/columns.ts";

export interface Settings {
  inclusive?: boolean;
  axis?: Axis;
  lineSize?: number;
  pageSize?: number;
  /** A report may leave out the rows beyond it, if it counts them as `omitted`. */
  maxRows?: number;
}

type Maker = (selected: Selected, settings: Settings) => Promise<Report<unknown>>;

const ofSummary =
  <Row>(make: (summary: Summary) => Report<Row>): Maker =>
  async ({ capture, filter, control }) =>
    make(await capture.summary(filter, { ...control, timeline: false }));

function ofQuery<Name extends QueryName, Row>(
  name: Name,
  make: (result: QueryResult<Name>) => Report<Row>,
  options?: QueryOptions<Name>,
): Maker {
  return async ({ capture, filter, control }, settings) =>
    make(await capture.query(name, filter, { ...settings, ...options } as QueryOptions<Name>, control));
}

const ofHotCode =
  <Row>(only: "instructions" | "lines", make: (code: HotCode) => Report<Row>): Maker =>
  (selected, settings) =>
    ofQuery("hotCode", make, { only, limit: settings.maxRows })(selected, settings);

const byFunction: Maker = async ({ capture, filter, control }, { inclusive, axis }) => {
  const times =
    inclusive && capture.info.trace === "etm" && !filter.sampled
      ? await capture.query("functionTimes", filter, { axis }, control)
      : undefined;
  return functionReport(
    await capture.summary(filter, { ...control, stacks: inclusive, timeline: false }),
    times,
  );
};

export const REPORTS = {
  function: byFunction,
  binary: ofSummary(binaryReport),
  thread: ofSummary(threadReport),
  cpu: ofSummary(cpuReport),
  source: ofHotCode("lines", sourceReport),
  instruction: ofHotCode("instructions", instructionReport),
  branch: ofQuery("branches", branchReport),
  target: ofQuery("branches", targetReport),
  caller: ofQuery("functionTimes", edgeReport),
  coverage: ofQuery("coverage", functionCoverageReport),
  "file-coverage": ofQuery("coverage", fileCoverageReport),
  level: ofQuery("memory", levelReport, { parts: ["latencies"] }),
  cacheline: ofQuery("cacheLines", cacheLineReport),
  page: ofQuery("memory", (memory) => pageReport(memory), { parts: ["pages"] }),
  data: ofQuery("memory", dataReport, { parts: ["data"] }),
  mapping: ofQuery("memory", mappingReport, { parts: ["data"] }),
  node: ofQuery("memory", nodeReport, { parts: ["nodes"] }),
  operation: ofQuery("operations", operationReport),
  event: ofQuery("operations", eventReport),
};

export type ReportKey = keyof typeof REPORTS;
export const REPORT_KEYS = Object.keys(REPORTS) as ReportKey[];
