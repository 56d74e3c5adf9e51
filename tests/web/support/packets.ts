/** What the tests of the packet list share. */
import { buildEtmCase, buildSpeCase } from "../../../tools/simulator/cases.ts";
import { open } from "./engine.ts";

export const build = (name) => (name.startsWith("spe") ? buildSpeCase : buildEtmCase)(name);
export const spelled = (bytes) =>
  Buffer.from(bytes)
    .toString("hex")
    .replace(/..(?=.)/g, "$& ");
export const bare = (bytes, options) => open(bytes, { symbols: [], ...options });
