// The form for opening trace that is not in a perf.data: a raw dump of trace bytes, or a trace snapshot, the
// folder of .ini files and buffers that Arm's tools save. The form asks for what a perf.data would have said:
// the format of a dump, the values of the trace unit's registers, and where each binary was loaded.
//
// An `ImportRequest` has the dump or the folder as `input`, and the binaries as `files`. Only a dump has a
// `guess`, which is its format as far as its bytes tell. If the form is shown again, `answers` has what the
// user entered before.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import {
  parseHex,
  RAW_KINDS,
  type RawKind,
  type RawSettings,
  DEFAULT_REGISTERS,
} from "../../importers/raw-settings.ts";
import type { RawFormat } from "../../importers/raw-dump.ts";
import type { FileRef } from "../../io/platform.ts";
import { TextWithCode } from "../components/text.tsx";
import { pickedFiles } from "../state/browser-files.ts";
import { openImport } from "../state/files.ts";
import { type ImportRequest, pendingImport, showImportForm } from "../state/imports.ts";

interface DumpFormat {
  title: string;
  /** The placeholder of the fields for registers. */
  registerHint: string;
  /** Whether those fields are unfolded from the start. */
  showsRegisters: boolean;
}

const DUMP_FORMATS: Record<RawKind, DumpFormat> = {
  etm4: { title: "ETMv4", registerHint: "as on most cores", showsRegisters: false },
  ete: { title: "ETE", registerHint: "as on most cores", showsRegisters: false },
  spe: { title: "SPE", registerHint: "for memory levels, such as 0x413fd0c1", showsRegisters: true },
};

/** What the inputs accept, in hexadecimal: a 64-bit address, with or without underscores, and a register. */
const ADDRESS_PATTERN = String.raw`\s*(0[xX])?[\da-fA-F_]{1,19}\s*`;
const REGISTER_PATTERN = String.raw`\s*(0[xX])?[\da-fA-F]{1,8}\s*`;

const loadAddressFieldName = (file: FileRef): string => `at ${file.name}`;

/** Frames are the 16-byte blocks in which the CoreSight formatter interleaves several trace sources. */
function describeGuess({ kind, framing, traceIds }: RawFormat): string {
  if (kind === "spe") return "It looks like SPE samples.";
  if (framing === "none") return "It looks like one CPU's instruction trace, without frames.";
  const sources = traceIds.length === 1 ? "one source" : `${traceIds.length} sources`;
  return `It looks like instruction trace in frames, from ${sources}.`;
}

interface HexFieldProps {
  request: ImportRequest;
  name: string;
  label: string;
  pattern: string;
  hint: string;
}

function HexField({ request, name, label, pattern, hint }: HexFieldProps): JSX.Element {
  return (
    <label>
      <span title={label}>{label}</span>
      <input
        class="search"
        name={name}
        pattern={pattern}
        placeholder={hint}
        title="A number in hexadecimal"
        defaultValue={request.answers?.[name]}
        autocomplete="off"
        spellcheck={false}
      />
    </label>
  );
}

/** The fields that only a raw dump needs. A trace snapshot describes its own format. */
function DumpFields({ request, guess }: { request: ImportRequest; guess: RawFormat }): JSX.Element {
  const [kind, setKind] = useState((request.answers?.kind ?? guess.kind) as RawKind);
  return (
    <>
      <p class="muted">{describeGuess(guess)}</p>
      <label>
        <span>Kind</span>
        <select
          class="search"
          name="kind"
          value={kind}
          onChange={({ currentTarget }) => setKind(currentTarget.value as RawKind)}
        >
          {RAW_KINDS.map((choice) => (
            <option key={choice} value={choice}>
              {DUMP_FORMATS[choice].title}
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
              <option key={id} value={id} selected={request.answers?.id === String(id)}>
                0x{id.toString(16)}
              </option>
            ))}
          </select>
        </label>
      )}
      <details open={DUMP_FORMATS[kind].showsRegisters}>
        <summary>Registers</summary>
        {Object.keys(DEFAULT_REGISTERS[kind]).map((name) => (
          <HexField
            key={name}
            request={request}
            name={name}
            label={name}
            pattern={REGISTER_PATTERN}
            hint={DUMP_FORMATS[kind].registerHint}
          />
        ))}
      </details>
    </>
  );
}

function LoadAddressField({ request, file }: { request: ImportRequest; file: FileRef }): JSX.Element {
  function leaveOut(): void {
    pendingImport.value = { ...request, files: request.files.filter((other) => other !== file) };
  }
  return (
    <div class="load-address">
      <HexField
        request={request}
        name={loadAddressFieldName(file)}
        label={file.name}
        pattern={ADDRESS_PATTERN}
        hint="where it was linked, or such as 0x400000"
      />
      <button type="button" class="quiet" aria-label={`Leave out ${file.name}`} onClick={leaveOut}>
        ×
      </button>
    </div>
  );
}

/** `answers` has the text of each field of the form, by the field's name. */
function parseSettings({ files }: ImportRequest, answers: Record<string, string>): RawSettings {
  // The form for a trace snapshot has no field for the kind, and only the binaries' load addresses
  // (`placements`) are used.
  const kind = (answers.kind ?? "etm4") as RawKind;
  const givenRegisters = Object.keys(DEFAULT_REGISTERS[kind]).filter((name) => answers[name]);
  return {
    kind,
    traceIds: answers.id ? [Number(answers.id)] : [],
    registers: Object.fromEntries(givenRegisters.map((name) => [name, Number(parseHex(answers[name]))])),
    placements: files.map((file) => ({ file, address: parseHex(answers[loadAddressFieldName(file)] ?? "") })),
  };
}

function ImportForm({ request }: { request: ImportRequest }): JSX.Element {
  const dialog = useRef<HTMLDialogElement>(null);
  const [problem, setProblem] = useState("");
  useLayoutEffect(() => dialog.current?.showModal(), []);

  function onSubmit(event: JSX.TargetedSubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    const answers = Object.fromEntries(new FormData(event.currentTarget)) as Record<string, string>;
    openImport({ ...request, answers }, parseSettings(request, answers), setProblem);
  }

  function onBinariesPicked({ currentTarget: input }: JSX.TargetedEvent<HTMLInputElement>): void {
    if (input.files) showImportForm(request, pickedFiles(input.files));
    // Picking the same file again would otherwise be no change, and send no event.
    input.value = "";
  }

  const title = request.guess ? "Open a raw dump" : "Place the binaries";
  return (
    <dialog ref={dialog} class="import" aria-label={title} onClose={() => (pendingImport.value = undefined)}>
      <form onSubmit={onSubmit}>
        <h2>
          {title} <span class="muted">{request.input.name}</span>
        </h2>
        {request.guess && <DumpFields request={request} guess={request.guess} />}
        <h3>Where was each binary's first byte loaded?</h3>
        {request.files.map((file) => (
          <LoadAddressField key={file.name} request={request} file={file} />
        ))}
        {!request.files.length && (
          <p class="muted">None yet. Instruction trace can be followed only through its code.</p>
        )}
        {problem && (
          <p role="alert">
            <TextWithCode text={problem} />
          </p>
        )}
        <div class="buttons">
          <label class="button">
            Add binaries
            <input type="file" multiple onChange={onBinariesPicked} />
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
  const request = pendingImport.value;
  // The key keeps what the user has typed when binaries are added, and clears it for another input.
  return request ? <ImportForm key={request.input} request={request} /> : null;
}
