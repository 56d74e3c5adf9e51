// Helpers for the tests of the packet list, which shows each record and trace packet of a capture with its
// bytes.

import { buildEtmCase, buildSpeCase } from "../../../tools/simulator/cases.ts";
import { open } from "./engine.ts";

/** Builds the simulator's SPE or CoreSight capture of that name. */
export const buildCase = (name) => (name.startsWith("spe") ? buildSpeCase : buildEtmCase)(name);
/** Formats bytes as the packet list does, such as "00 05". */
export const hexBytes = (bytes) =>
  Buffer.from(bytes)
    .toString("hex")
    .replace(/..(?=.)/g, "$& ");
export const openWithoutBinaries = (bytes, options) => open(bytes, { symbols: [], ...options });
