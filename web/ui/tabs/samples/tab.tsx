import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { offsetColumn } from "../../../analyses/packets/columns.ts";
import { SAMPLE_COLUMNS } from "../../../analyses/samples/columns.ts";
import type { Sample } from "../../../analyses/samples/query.ts";
import { formatCount, plural } from "../../../base/format.ts";
import { tableText } from "../../../export/text-tables.ts";
import { MAX_ROWS } from "../../../share/snapshot/format.ts";
import { Link } from "../../components/links.tsx";
import { LongTable } from "../../components/long-table.tsx";
import { Pending } from "../../components/pending.tsx";
import { searchMatcher } from "../../components/search.ts";
import { Empty } from "../../components/text.tsx";
import { SaveButtons, SearchBox } from "../../components/toolbar.tsx";
import { callEngine } from "../../service/client.ts";
import { completeWholeResult } from "../../state/capture.ts";
import { notify } from "../../state/notices.ts";
import { type SampleWindow, useSamples } from "./use-samples.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { viewWith, filter, navigate, view } from "../../state/view.ts";

const SLOWEST_FIRST = { key: "execution_latency", descending: true };
/** No column has this key. */
const AS_RECORDED = { key: "recorded", descending: false };
const MAX_SAVED = 100_000;

/** What a reader asks first comes first. */
const SHOWN = [
  "time",
  "cpu",
  "tid",
  "function",
  "op",
  "execution_latency",
  "latency",
  "issue_latency",
  "translation_latency",
  "level",
  "pc",
  "data_va",
  "target",
  "data_pa",
  "events",
  "source",
  "el",
];
const COLUMNS = [
  ...SHOWN.flatMap((key) => SAMPLE_COLUMNS.filter((column) => column.key === key)),
  { ...offsetColumn<Sample>(), title: "Packets" },
];

async function samplesAsTsv({ length = 0, selected = 0 }: Partial<SampleWindow> = {}): Promise<string> {
  const saved = Math.min(length, MAX_SAVED);
  if (saved < selected) {
    notify({
      tone: "info",
      message: `Took only the first ${formatCount(saved)} of ${plural(selected, "sample")}.`,
      fix: "`sightline samples --format tsv` writes them all.",
    });
  }
  return tableText("tsv", SAMPLE_COLUMNS, await callEngine((engine) => engine.sampleRows(0, saved)));
}

export function SamplesTab(): JSX.Element {
  const { search, sort = SLOWEST_FIRST } = view.value;
  const [selection, all] = [filter.value, completeWholeResult.value?.summary.functions];
  const within = useMemo(() => {
    const matches = searchMatcher(search);
    return matches
      ? { ...selection, functions: (selection?.functions ?? all?.map(({ name }) => name))?.filter(matches) }
      : { ...selection };
  }, [selection, search, all]);
  const by = SAMPLE_COLUMNS.find(({ key }) => key === sort.key)?.name;
  const order = useMemo(() => by && { by, descending: sort.descending }, [by, sort.descending]);
  const list = useSamples(within, order);
  useSnapshotPart(async () => ({
    title: "Samples",
    columns: COLUMNS,
    rows: await callEngine((engine) => engine.sampleRows(0, MAX_ROWS)),
    length: list?.selected,
  }));

  return (
    <>
      <div class="toolbar">
        <SearchBox label="Search by function" />
        <span class="muted grow">
          {list &&
            `${list.length < list.selected ? `The first ${formatCount(list.length)} of ` : ""}${plural(list.selected, "sample")}. `}
          {order ? (
            <Link to={viewWith({ sort: AS_RECORDED })}>List all as recorded</Link>
          ) : (
            "In the order of their buffers."
          )}
        </span>
        <SaveButtons name="Samples" tsv={() => samplesAsTsv(list)} />
      </div>
      {list?.length ? (
        <LongTable
          key={`${list.selected} ${by} ${sort.descending}`}
          label="Samples"
          columns={COLUMNS}
          length={list.length}
          rowsAt={list.rowsAt}
          sort={sort}
          onSort={(next) => navigate(viewWith({ sort: next }))}
        />
      ) : list ? (
        <Empty title="No sample in the selection is of a function with that name.">Try a part of it.</Empty>
      ) : (
        <Pending title="Listing samples…" />
      )}
    </>
  );
}
