import type { JSX } from "preact";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { PACKET_COLUMNS, packetColumns } from "../../../analyses/packets/columns.ts";
import type { Packet } from "../../../analyses/packets/packet.ts";
import { formatBytes } from "../../../base/format.ts";
import { tableText } from "../../../export/text-tables.ts";
import { ROW_PX, rowsMovedByKey, useWheelRows } from "../../components/row-scrolling.ts";
import { useSize } from "../../components/size.ts";
import { Table } from "../../components/table.tsx";
import { SaveButtons } from "../../components/toolbar.tsx";
import type { OpenCapture } from "../../state/capture.ts";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { view } from "../../state/view.ts";
import { PacketDetails } from "./details.tsx";
import { PacketFinder } from "./finder.tsx";
import { PacketScroller } from "./scroller.ts";
import { traceFormatOf } from "./trace-formats.ts";

const ROWS_ABOVE = 4;
/** Enough for a header and an address. The marked packet shows the rest. */
const SHOWN_BYTES = 9;

/** The packet that begins at the offset, which comes after its frame, or else the row that holds it. */
function markedAmong(rows: Packet[], marked: number | undefined): Packet | undefined {
  if (marked === undefined) return undefined;
  const holding = rows.filter(({ offset, size }) => offset <= marked && marked < offset + size);
  return holding[0]?.kind === "record" ? holding[0] : holding.at(-1);
}

export function PacketsTab({ info }: { info: OpenCapture }): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const scroller = useMemo(() => new PacketScroller(), [info]);
  const columns = useMemo(() => packetColumns(traceFormatOf(info).hasSinks, SHOWN_BYTES), [info]);
  scroller.visible = Math.max(1, Math.floor(useSize(pane).height / ROW_PX) - 1);
  const { rows = [], top = 0, length = info.size } = scroller.window.value ?? {};
  const shown = rows.slice(top, top + scroller.visible);
  const { offset } = view.value;
  const [marked, position] = [markedAmong(rows, offset), shown.at(0)?.offset ?? 0];
  useEffect(() => {
    if (!marked || !shown.includes(marked)) scroller.jump(offset ?? 0, ROWS_ABOVE);
  }, [scroller, offset]);
  useSnapshotPart(() => ({ title: "Packets", columns, rows: shown }));

  const onWheel = useWheelRows(ROW_PX, (count) => scroller.moveBy(count));
  function onKeyDown(event: KeyboardEvent): void {
    const count = rowsMovedByKey(event.key, scroller.visible - 1, Infinity);
    if (!count || event.altKey) return;
    event.preventDefault();
    if (Number.isFinite(count)) scroller.moveBy(count);
    else scroller.jump(count < 0 ? 0 : length);
  }

  return (
    <>
      <div class="packet-bar">
        <PacketFinder info={info} from={marked && shown.includes(marked) ? marked.offset : position} />
        <input
          type="range"
          aria-label="Position in the file"
          max={length}
          value={position}
          onChange={(event) => scroller.jump(Math.round(event.currentTarget.valueAsNumber))}
        />
        <span class="muted position">
          {formatBytes(position)} of {formatBytes(length)}
        </span>
        <SaveButtons name="Packets" tsv={() => tableText("tsv", PACKET_COLUMNS, shown)} />
      </div>
      <div
        ref={pane}
        class="packets"
        tabIndex={0}
        role="region"
        aria-label="Packets, scrolling"
        onKeyDown={onKeyDown}
        onWheel={onWheel}
      >
        <Table label="Packets" columns={columns} rows={shown} scrolls isCurrent={(row) => row === marked} />
      </div>
      <PacketDetails packet={marked} />
    </>
  );
}
