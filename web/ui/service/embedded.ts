/** What a standalone page carries inside itself. A page on a server carries nothing. */
import { fromBase64 } from "../../share/compression.ts";

const elementsNamed = (name: string): Element[] =>
  [...document.querySelectorAll<HTMLElement>("script[data-name]")].filter(
    ({ dataset }) => dataset.name === name,
  );

export const isStandalone = document.querySelector("script[data-name]") !== null;

function blobOf(elements: Element[]): Blob {
  return new Blob(
    elements.map(({ textContent }) => {
      try {
        return fromBase64(textContent);
      } catch {
        // The reader of the bundle reports the damage.
        return "";
      }
    }),
  );
}

export function embeddedBundle(): Blob | undefined {
  const elements = elementsNamed("bundle");
  return elements.length ? blobOf(elements) : undefined;
}

/** A file of the site, by the URL that it has there. */
export function embeddedFile(url: string): Promise<Blob> {
  const packed = blobOf(elementsNamed(url.replace(/.*\//, "")));
  return new Response(packed.stream().pipeThrough(new DecompressionStream("deflate"))).blob();
}
