// The two toolbars of the Instructions tab. The first steps through a thread's trace by instruction, line or
// call, or to an address. The second chooses the thread, and has a slider over all the instructions that the
// thread ran. A listing has the instructions around the current instruction as `rows`. Each is known by its
// position: the number of instructions that the thread ran before it.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Listing } from "../../../analyses/calls/listing.ts";
import type { StepKind } from "../../../analyses/calls/steps.ts";
import { formatCount, formatHex } from "../../../base/format.ts";
import { ButtonPair } from "../../components/button-pair.tsx";
import { stepFailure, goTo, goToPacket, takeStep } from "./steps.ts";
import { viewWith, navigate } from "../../state/view.ts";

/** The kinds of step. `name` ends the label "Step forward …". `key` steps forward, and with Shift back. */
export const STEPS: { kind: StepKind; title: string; name: string; key: string }[] = [
  { kind: "instruction", title: "Instruction", name: "by instruction", key: "I" },
  { kind: "line", title: "Line", name: "by line", key: "L" },
  { kind: "over", title: "Over", name: "over calls", key: "O" },
  { kind: "out", title: "Out", name: "out of the call", key: "U" },
];

/** The list of threads is limited, because the browser lays out every option even of a closed list. */
const MAX_THREADS = 500;

function ThreadChoice({ thread, threads }: Pick<Listing, "thread" | "threads">): JSX.Element {
  const isCurrent = ({ tid }: typeof thread): boolean => tid === thread.tid;
  const firstThreads = threads.slice(0, MAX_THREADS);
  const listed = firstThreads.some(isCurrent) ? firstThreads : [thread, ...firstThreads];
  const unlistedCount = threads.slice(MAX_THREADS).filter((other) => !isCurrent(other)).length;
  return (
    <select
      class="search"
      aria-label="Thread"
      value={thread.tid}
      onChange={(event) => navigate(viewWith({ step: { tid: Number(event.currentTarget.value) } }))}
    >
      {listed.map(({ tid, name }) => (
        <option key={tid} value={tid}>
          {name || "Thread"} ({tid})
        </option>
      ))}
      {unlistedCount > 0 && <option disabled>A filter reaches {formatCount(unlistedCount)} more</option>}
    </select>
  );
}

/** Matches an address of up to 64 bits, with or without `0x`, and captures its digits. */
const HEX_ADDRESS = /^\s*(?:0x)?([\da-f]{1,16})\s*$/i;

/** Steps to another execution of the typed address, or of the current instruction if none is typed. */
function AddressSearch({ listing: { thread, position, rows } }: { listing: Listing }): JSX.Element {
  const [typed, setTyped] = useState("");
  const currentAddress = rows.find((row) => row.position === position)?.address ?? 0n;

  function find(backwards: boolean): void {
    const digits = HEX_ADDRESS.exec(typed)?.[1];
    if (typed.trim() && !digits) {
      stepFailure.value = "Give the address in hexadecimal, such as 0x400a10.";
      return;
    }
    const address = digits ? BigInt(`0x${digits}`) : undefined;
    takeStep({ tid: thread.tid, position }, { kind: "address", backwards, address });
  }

  function findOnEnter(event: KeyboardEvent): void {
    if (event.key === "Enter") find(event.shiftKey);
  }

  return (
    <ButtonPair
      labels={["Previous execution", "Next execution"]}
      hints={["Previous execution (Shift+N)", "Next execution (N)"]}
      onStep={find}
    >
      <input
        aria-label="Address to find"
        title="An address, as linked or at run time"
        placeholder={formatHex(currentAddress)}
        value={typed}
        spellcheck={false}
        onInput={(event) => setTyped(event.currentTarget.value)}
        onKeyDown={findOnEnter}
      />
    </ButtonPair>
  );
}

export function StepControls({ listing }: { listing: Listing }): JSX.Element {
  const { thread, threads, position } = listing;
  const { tid, instructions } = thread;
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
        <AddressSearch listing={listing} />
        <span class="grow failure" role="status">
          {stepFailure.value}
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
        <button onClick={() => goTo(tid, 0, { replace: false })}>Start</button>
        <input
          type="range"
          class="grow"
          aria-label="Position in the thread"
          max={instructions - 1}
          value={position}
          onChange={(event) => goTo(tid, Math.round(event.currentTarget.valueAsNumber))}
        />
        <button onClick={() => goTo(tid, instructions - 1, { replace: false })}>End of thread</button>
        <span class="muted one-line">
          Instruction {formatCount(position + 1)} of {formatCount(instructions)}
        </span>
      </div>
    </>
  );
}
