// A standalone page is one HTML file that holds all of Sightline and, usually, a bundle (a capture packed
// with its binaries). It carries those files as Base64 in `<script data-name="…">` elements, which this file
// reads. A page on a server has none.

import { fromBase64 } from "../../share/base64.ts";

const EMBEDDED_FILE_SELECTOR = "script[data-name]";

export const isStandalone = document.querySelector(EMBEDDED_FILE_SELECTOR) !== null;

/** A large file is split over several elements of one name. */
function elementsNamed(name: string): Element[] {
  const elements = document.querySelectorAll<HTMLElement>(EMBEDDED_FILE_SELECTOR);
  return [...elements].filter(({ dataset }) => dataset.name === name);
}

function decodeElement({ textContent }: Element): BlobPart {
  try {
    return fromBase64(textContent);
  } catch {
    // Invalid Base64 is left out, and the code that reads the bundle then reports it as damaged.
    return "";
  }
}

export function embeddedBundle(): Blob | undefined {
  const elements = elementsNamed("bundle");
  return elements.length ? new Blob(elements.map(decodeElement)) : undefined;
}

/** Returns one of Sightline's own files, given the URL that it would have on a server. */
export function embeddedFile(url: string): Promise<Blob> {
  const fileName = url.replace(/.*\//, "");
  const compressed = new Blob(elementsNamed(fileName).map(decodeElement));
  return new Response(compressed.stream().pipeThrough(new DecompressionStream("deflate"))).blob();
}
