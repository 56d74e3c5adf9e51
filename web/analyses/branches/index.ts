// The analysis of branches: how often each is taken or mispredicted, and where the indirect ones go.
// This file declares its queries, with the capabilities that they need of a capture, and its keys of `report --by`.

import { type Analysis, reportOfQuery } from "../common/analysis.ts";
import { branchReport, targetReport } from "./columns.ts";
import { branches } from "./query.ts";

const queries = {
  branches: { needs: "branches", run: branches },
} satisfies Analysis["queries"];

export const BRANCHES = {
  queries,
  reports: {
    branch: reportOfQuery(queries.branches, branchReport),
    target: reportOfQuery(queries.branches, targetReport),
  },
} satisfies Analysis;
