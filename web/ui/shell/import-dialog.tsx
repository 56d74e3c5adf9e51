import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  parseHex,
  RAW_KINDS,
  type RawKind,
  type RawSettings,
  USUAL_REGISTERS,
} from "../../importers/raw-settings.ts";
import type { RawGuess } from "../../importers/raw.ts";
import { Prose } from "../components/text.tsx";
import { pickedFiles } from "../state/browser-files.ts";
import { openImport } from "../state/files.ts";
import { type ImportRequest, pendingImport, showImportForm } from "../state/imports.ts";

const KIND_NAMES: Record<RawKind, string> = { etm4: "ETMv4", ete: "ETE", spe: "SPE" };
const [ADDRESS, REGISTER] = [
  String.raw`\s*(0[xX])?[\da-fA-F_]{1,19}\s*`,
  String.raw`\s*(0[xX])?[\da-fA-F]{1,8}\s*`,
];

function describe({ kind, framing, traceIds }: RawGuess): string {
  if (kind === "spe") return "It looks like SPE samples.";
  if (framing === "none") return "It looks like one CPU's instruction trace, without frames.";
  return `It looks like instruction trace in frames, from ${traceIds.length === 1 ? "one source" : `${traceIds.length} sources`}.`;
}

function Hex({
  name,
  label,
  pattern,
  hint,
  job,
}: Record<"name" | "label" | "pattern" | "hint", string> & { job: ImportRequest }): JSX.Element {
  return (
    <label>
      <span title={label}>{label}</span>
      <input
        class="search"
        name={name}
        pattern={pattern}
        placeholder={hint}
        title="A number in hexadecimal"
        defaultValue={job.answers?.[name]}
        autocomplete="off"
        spellcheck={false}
      />
    </label>
  );
}

function DumpFields({ job, guess }: { job: ImportRequest; guess: RawGuess }): JSX.Element {
  const [kind, setKind] = useState((job.answers?.kind ?? guess.kind) as RawKind);
  return (
    <>
      <p class="muted">{describe(guess)}</p>
      <label>
        <span>Kind</span>
        <select
          class="search"
          name="kind"
          value={kind}
          onChange={({ currentTarget }) => setKind(currentTarget.value as RawKind)}
        >
          {RAW_KINDS.map((each) => (
            <option key={each} value={each}>
              {KIND_NAMES[each]}
            </option>
          ))}
        </select>
      </label>
      {guess.traceIds.length > 1 && (
        <label>
          <span>Trace ID</span>
          <select class="search" name="id">
            <option value="">All</option>
            {guess.traceIds.map((id) => (
              <option key={id} value={id} selected={job.answers?.id === String(id)}>
                0x{id.toString(16)}
              </option>
            ))}
          </select>
        </label>
      )}
      <details open={kind === "spe"}>
        <summary>Registers</summary>
        {Object.keys(USUAL_REGISTERS[kind]).map((name) => (
          <Hex
            key={name}
            job={job}
            name={name}
            label={name}
            pattern={REGISTER}
            hint={kind === "spe" ? "for memory levels, such as 0x413fd0c1" : "as on most cores"}
          />
        ))}
      </details>
    </>
  );
}

function settingsOf({ files }: ImportRequest, answers: Record<string, string>): RawSettings {
  const kind = (answers.kind ?? "etm4") as RawKind;
  const given = Object.keys(USUAL_REGISTERS[kind]).filter((name) => answers[name]);
  return {
    kind,
    traceIds: answers.id ? [Number(answers.id)] : [],
    registers: Object.fromEntries(given.map((name) => [name, Number(parseHex(answers[name]))])),
    placements: files.map((file) => ({ file, address: parseHex(answers[`at ${file.name}`] ?? "") })),
  };
}

function ImportForm({ job }: { job: ImportRequest }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);
  function onSubmit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const answers = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    openImport({ ...job, answers }, settingsOf(job, answers), setProblem);
  }
  const title = job.guess ? "Open a raw dump" : "Place the binaries";
  return (
    <dialog ref={dialog} class="import" aria-label={title} onClose={() => (pendingImport.value = undefined)}>
      <form onSubmit={onSubmit}>
        <h2>
          {title} <span class="muted">{job.input.name}</span>
        </h2>
        {job.guess && <DumpFields job={job} guess={job.guess} />}
        <h3>Where was each binary's first byte loaded?</h3>
        {job.files.map((file) => (
          <div key={file.name} class="placed">
            <Hex
              job={job}
              name={`at ${file.name}`}
              label={file.name}
              pattern={ADDRESS}
              hint="where it was linked, or such as 0x400000"
            />
            <button
              type="button"
              class="quiet"
              aria-label={`Leave out ${file.name}`}
              onClick={() =>
                (pendingImport.value = { ...job, files: job.files.filter((each) => each !== file) })
              }
            >
              ×
            </button>
          </div>
        ))}
        {!job.files.length && (
          <p class="muted">None yet. Instruction trace can be followed only through its code.</p>
        )}
        {problem && (
          <p role="alert">
            <Prose text={problem} />
          </p>
        )}
        <div class="buttons">
          <label class="button">
            Add binaries
            <input
              type="file"
              multiple
              onChange={({ currentTarget: { files } }) => files && showImportForm(job, pickedFiles(files))}
            />
          </label>
          <button type="button" onClick={() => dialog.current?.close()}>
            Cancel
          </button>
          <button class="button primary">Open</button>
        </div>
      </form>
    </dialog>
  );
}

export function ImportDialog(): JSX.Element | null {
  return pendingImport.value ? (
    <ImportForm key={pendingImport.value.input} job={pendingImport.value} />
  ) : null;
}
