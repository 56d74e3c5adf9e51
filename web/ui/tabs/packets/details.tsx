import type { JSX } from "preact";
import { GAP_NAMES } from "../../../analyses/health/columns.ts";
import { formatOffset } from "../../../analyses/packets/columns.ts";
import { type Packet, SHOWN_BYTES } from "../../../analyses/packets/packet.ts";
import type { Sample } from "../../../analyses/samples/query.ts";
import { formatCount, plural } from "../../../base/format.ts";
import { filterOfCode, Link, viewOfCode, viewOfStep } from "../../components/links.tsx";
import { hasCapability, wholeResult } from "../../state/capture.ts";
import { useQuery } from "../../state/query.ts";
import { viewOfTab } from "../../state/view.ts";

function SampleLinks({ sample }: { sample: Sample }): JSX.Element {
  const { cpu, time } = sample;
  const filter = {
    ...(cpu === undefined ? {} : { cpus: [cpu] }),
    ...(time === undefined ? filterOfCode(sample) : { times: [{ from: time, until: time + 1n }] }),
  };
  return (
    <span>
      <Link to={viewOfTab("samples", { filter })}>Show the sample</Link>, in{" "}
      <Link to={viewOfCode(sample)}>{sample.function}</Link>
    </span>
  );
}

function Decoded({ packet: { offset, cpu } }: { packet: Packet }): JSX.Element | null {
  const { sample, step } = useQuery("decodedAt", { offset, cpu }) ?? {};
  if (sample) return <SampleLinks sample={sample} />;
  return step ? (
    <Link to={viewOfStep(step.tid, step.position)}>
      Show instruction {formatCount(step.position + 1)} of thread {step.tid}
    </Link>
  ) : null;
}

/** The marked packet in full, and what was decoded from it. */
export function PacketDetails({ packet }: { packet?: Packet }): JSX.Element {
  const places = useQuery("healthReport", {}, !!packet && !!wholeResult.value?.health.gaps.length)?.places;
  if (!packet) return <p class="packet-details muted">Choose an offset to see what was decoded from it.</p>;
  const gap = places?.find(({ offset }) => offset === packet.offset);
  const isOfTrace = !["file", "record", "padding", "unsynced", "unknown-source", "frame", "barrier"].includes(
    packet.kind,
  );
  const isOfSample = isOfTrace && (packet.kind !== "invalid" || hasCapability("exactCounts"));
  return (
    <section class="packet-details" aria-label="Marked packet">
      <code>{formatOffset(packet.offset)}</code>
      <span class="grow">
        {packet.meaning}{" "}
        <span class="muted">
          ({plural(packet.size, "byte")}:{" "}
          <code>
            {packet.bytes}
            {packet.size > SHOWN_BYTES && "…"}
          </code>
          )
        </span>
      </span>
      {gap && <Link to={viewOfTab("health")}>A gap begins here: {GAP_NAMES[gap.kind].toLowerCase()}</Link>}
      {isOfSample && <Decoded key={packet.offset} packet={packet} />}
    </section>
  );
}
