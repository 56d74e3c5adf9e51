import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import type { StepKind } from "../../../analyses/calls/steps.ts";
import { formatCount, formatHex } from "../../../base/format.ts";
import { ButtonPair } from "../../components/button-pair.tsx";
import { deadEnd, goTo, goToPacket, takeStep } from "./steps.ts";
import { viewWith, navigate } from "../../state/view.ts";

/** With Shift, a key steps back. */
export const STEPS: { kind: StepKind; title: string; name: string; key: string }[] = [
  { kind: "instruction", title: "Instruction", name: "by instruction", key: "I" },
  { kind: "line", title: "Line", name: "by line", key: "L" },
  { kind: "over", title: "Over", name: "over calls", key: "O" },
  { kind: "out", title: "Out", name: "out of the call", key: "U" },
];

/** The browser lays out every option, open or not. */
const MAX_THREADS = 500;

function ThreadChoice({ thread, threads }: Pick<Listing, "thread" | "threads">): JSX.Element {
  const isCurrent = ({ tid }: typeof thread): boolean => tid === thread.tid;
  const first = threads.slice(0, MAX_THREADS);
  const more = threads.slice(MAX_THREADS).filter((each) => !isCurrent(each)).length;
  return (
    <select
      class="search"
      aria-label="Thread"
      value={thread.tid}
      onChange={(event) => navigate(viewWith({ step: { tid: Number(event.currentTarget.value) } }))}
    >
      {(first.some(isCurrent) ? first : [thread, ...first]).map(({ tid, name }) => (
        <option key={tid} value={tid}>
          {name || "Thread"} ({tid})
        </option>
      ))}
      {more > 0 && <option disabled>A filter reaches {formatCount(more)} more</option>}
    </select>
  );
}

export function StepControls({
  listing: { thread, threads, position, rows },
}: {
  listing: Listing;
}): JSX.Element {
  const { tid, instructions } = thread;
  const [typed, setTyped] = useState("");
  function find(backwards: boolean): void {
    const [isHex, digits] = /^\s*(?:0x)?([\da-f]{1,16})\s*$/i.exec(typed) ?? [];
    if (typed.trim() && !isHex) deadEnd.value = "Give the address in hexadecimal, such as 0x400a10.";
    else
      takeStep(
        { tid, position },
        { kind: "address", backwards, address: digits ? BigInt(`0x${digits}`) : undefined },
      );
  }
  return (
    <>
      <div class="toolbar steps">
        {STEPS.map(({ kind, title, name, key }) => (
          <ButtonPair
            key={kind}
            labels={[`Step back ${name}`, `Step forward ${name}`]}
            hints={[`Back ${name} (Shift+${key})`, `Forward ${name} (${key})`]}
            onStep={(backwards) => takeStep({ tid, position }, { kind, backwards })}
          >
            <span>{title}</span>
          </ButtonPair>
        ))}
        <ButtonPair
          labels={["Previous execution", "Next execution"]}
          hints={["Previous execution (Shift+N)", "Next execution (N)"]}
          onStep={find}
        >
          <input
            aria-label="Address to find"
            title="An address, as linked or at run time"
            placeholder={formatHex(rows.find((row) => row.position === position)?.address ?? 0n)}
            value={typed}
            spellcheck={false}
            onInput={(event) => setTyped(event.currentTarget.value)}
            onKeyDown={(event) => event.key === "Enter" && find(event.shiftKey)}
          />
        </ButtonPair>
        <span class="grow dead-end" role="status">
          {deadEnd.value}
        </span>
        <button
          title="The packet that shows this instruction to have run"
          onClick={() => goToPacket(tid, position)}
        >
          Show packet
        </button>
      </div>
      <div class="toolbar steps">
        <ThreadChoice thread={thread} threads={threads} />
        <button onClick={() => goTo(tid, 0, false)}>Start</button>
        <input
          type="range"
          class="grow"
          aria-label="Position in the thread"
          max={instructions - 1}
          value={position}
          onChange={(event) => goTo(tid, Math.round(event.currentTarget.valueAsNumber))}
        />
        <button onClick={() => goTo(tid, instructions - 1, false)}>End of thread</button>
        <span class="muted one-line">
          Instruction {formatCount(position + 1)} of {formatCount(instructions)}
        </span>
      </div>
    </>
  );
}
