import { proxy } from "comlink";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { formatBytes } from "../../../base/format.ts";
import { PERF_SAMPLES, shownSource } from "../../../engine/index.ts";
import { EXPORT_FORMATS, type ExportFormat, specOf, whyNot } from "../../../export/formats.ts";
import { baseName } from "../../../io/folders.ts";
import { describeFilter } from "../../components/filter-conditions.ts";
import { download } from "../../components/saving.ts";
import { Prose } from "../../components/text.tsx";
import { callEngine } from "../../service/client.ts";
import type { CaptureSelection } from "../../service/page-service.ts";
import { completeWholeResult, type OpenCapture, selectionResult } from "../../state/capture.ts";
import { otherCapture } from "../../state/other-capture.ts";
import { filter, view } from "../../state/view.ts";
import { Modal } from "./modal.tsx";
import { ShareOption, TaskOutcome } from "./share-option.tsx";
import { useTask, type Work } from "./use-task.ts";

/** Those whose code is in the selection, the busiest first. */
function binariesInView(): string[] {
  const { summary, health } = selectionResult.value ?? {};
  const found = summary?.functions.filter(
    ({ image, count }) => count && health?.binaries.get(image)?.status === "found",
  );
  const counts = new Map<string, number>();
  for (const { binary, count } of found ?? []) counts.set(binary, (counts.get(binary) ?? 0) + count);
  return [...counts].sort(([, a], [, b]) => b - a).map(([name]) => name);
}

function ExportDialog({ info, onClose }: { info: OpenCapture; onClose: () => void }): JSX.Element {
  const { sampled, axis } = view.value;
  const { task, start, stop } = useTask();
  const binaries = binariesInView();
  const [chosen, setChosen] = useState<string>();
  const [withOther, setWithOther] = useState(false);
  const binary = chosen ?? binaries.at(0);
  const source = shownSource(info, sampled) ?? PERF_SAMPLES;
  const chips = describeFilter(filter.value ?? {}).map(({ label }) => label);

  const save =
    (format: ExportFormat): Work =>
    async ({ begin, signal }) => {
      const { suffix, isOfOneBinary } = specOf(format);
      const own = { ...filter.value, sampled, ...(isOfOneBinary && binary ? { binaries: [binary] } : {}) };
      const sides: CaptureSelection[] = [
        { filter: own },
        ...(withOther ? [{ filter: own, isOther: true }] : []),
      ];
      const onProgress = proxy(begin("Exporting"));
      const { blob, notes } = await callEngine((engine) =>
        engine.export(format, sides, { axis }, onProgress),
      );
      signal.throwIfAborted();
      const name = `${(isOfOneBinary && binary) || baseName(info.name)}.${suffix}`;
      download(name, new Blob([blob], { type: "application/octet-stream" }));
      return { message: [`Saved as ${name} (${formatBytes(blob.size)}).`, ...notes].join(" ") };
    };

  function way(format: ExportFormat): JSX.Element {
    const { title, about, isOfOneBinary } = specOf(format);
    const refusal = whyNot(format, "this capture", source);
    const action = (
      <button
        aria-label={`Download ${title}`}
        disabled={!!refusal || !completeWholeResult.value || !!task?.progress}
        onClick={() => start(format, save(format))}
      >
        Download
      </button>
    );
    return (
      <ShareOption
        key={format}
        title={title}
        size={isOfOneBinary && !refusal && binary ? `of ${binary}` : undefined}
        about={<Prose text={refusal?.message ?? about} />}
        action={action}
      >
        {task?.way === format && <TaskOutcome task={task} onStop={stop} />}
      </ShareOption>
    );
  }

  const half = EXPORT_FORMATS.length / 2;
  return (
    <Modal
      title="Export"
      remark={
        chips.length ? `Only the selection: ${chips.join(", ")}.` : "All of the capture. Filters narrow it."
      }
      onClose={onClose}
    >
      {((binaries.length > 1 && source.has.branches) || otherCapture.value) && (
        <div class="toolbar export-choices">
          {binaries.length > 1 && source.has.branches && (
            <label class="check">
              Binary to optimise
              <select
                class="search"
                value={binary}
                onChange={(event) => setChosen(event.currentTarget.value)}
              >
                {binaries.map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </select>
            </label>
          )}
          {otherCapture.value && (
            <label class="check">
              <input type="checkbox" checked={withOther} onChange={() => setWithOther(!withOther)} /> Add{" "}
              {otherCapture.value.name}, the second capture
            </label>
          )}
        </div>
      )}
      <div class="ways">
        <div>{EXPORT_FORMATS.slice(0, half).map(way)}</div>
        <div>{EXPORT_FORMATS.slice(half).map(way)}</div>
      </div>
    </Modal>
  );
}

export function ExportButton({ info }: { info: OpenCapture }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button aria-haspopup="dialog" onClick={() => setOpen(true)}>
        Export
      </button>
      {isOpen && <ExportDialog key={info.fingerprint} info={info} onClose={() => setOpen(false)} />}
    </>
  );
}
