import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { parseAddresses, parseOffset } from "../../../share/ranges.ts";
import { ButtonPair } from "../../components/button-pair.tsx";
import { viewOfPacket } from "../../components/links.tsx";
import type { OpenCapture } from "../../state/capture.ts";
import { runQuery } from "../../state/query.ts";
import { navigate } from "../../state/view.ts";
import { FILE_PACKET_KINDS, traceFormatOf } from "./trace-formats.ts";

function kindsOf(info: OpenCapture): string[] {
  return info.decodable ? [...traceFormatOf(info).packetKinds, ...FILE_PACKET_KINDS].sort() : [];
}

/** Searches begin at `from`. */
export function PacketFinder({ info, from }: { info: OpenCapture; from: number }): JSX.Element {
  const [offset, setOffset] = useState("");
  const [kind, setKind] = useState("");
  const [address, setAddress] = useState("");
  const [deadEnd, setDeadEnd] = useState("");

  function go(event: Event): void {
    event.preventDefault();
    const parsed = parseOffset(offset);
    setDeadEnd(parsed === undefined ? "Give the offset as 4096 or 0x1000." : "");
    if (parsed !== undefined) navigate(viewOfPacket(parsed));
  }
  function find(backwards: boolean): void {
    const addresses = address.trim() ? parseAddresses(address) : [];
    setDeadEnd(addresses ? "" : "Give the address in hexadecimal, or a range such as 0x400000-0x401000.");
    if (!addresses) return;
    void runQuery(
      "findPacket",
      { offset: from, backwards, kinds: kind ? [kind] : [], addresses },
      (found) => {
        if (found) navigate(viewOfPacket(found.offset));
        else setDeadEnd(`There is none ${backwards ? "before" : "after"} here.`);
      },
    );
  }
  const options = (names: string[]): JSX.Element[] => names.map((name) => <option key={name}>{name}</option>);

  return (
    <div class="toolbar steps packet-finder">
      <form onSubmit={go}>
        <input
          class="search"
          aria-label="Go to offset"
          placeholder="Go to offset"
          value={offset}
          spellcheck={false}
          onInput={(event) => setOffset(event.currentTarget.value)}
        />
      </form>
      <select
        class="search"
        aria-label="Kind to find"
        value={kind}
        onChange={(event) => setKind(event.currentTarget.value)}
      >
        <option value="">Find any kind</option>
        <optgroup label="Trace">{options(kindsOf(info))}</optgroup>
        <optgroup label="Records">{options(["record", ...Object.keys(info.records)])}</optgroup>
      </select>
      <ButtonPair labels={["Find the previous", "Find the next"]} onStep={find}>
        <input
          aria-label="Address to find"
          title="An address or a range, at run time"
          placeholder="at any address"
          value={address}
          spellcheck={false}
          onInput={(event) => setAddress(event.currentTarget.value)}
          onKeyDown={(event) => event.key === "Enter" && find(event.shiftKey)}
        />
      </ButtonPair>
      <span class="grow dead-end" role="status">
        {deadEnd}
      </span>
    </div>
  );
}
