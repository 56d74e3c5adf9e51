/** The tables and graphs that are on the screen, for a snapshot. */
import { useEffect, useRef } from "preact/hooks";
import type { Shown, ShownFlame, ShownTable } from "../../share/snapshot/make.ts";

type Describe<Part> = () => Part | undefined | Promise<Part | undefined>;

const present = new Set<{ current: Describe<Shown> }>();

/** `describe` is called only when a snapshot is made. */
export function useSnapshotPart<Row>(describe: Describe<ShownTable<Row> | ShownFlame>): void {
  const latest = useRef(describe);
  latest.current = describe;
  useEffect(() => {
    present.add(latest);
    return () => void present.delete(latest);
  }, []);
}

export async function collectSnapshotParts(): Promise<Shown[]> {
  const parts = await Promise.all([...present].map(async ({ current }) => current()));
  return parts.filter((part) => part !== undefined);
}
