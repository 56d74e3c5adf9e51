/** What would break a line or steer a terminal. */
export const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const escapeBytes = (char: string): string =>
  Array.from(new TextEncoder().encode(char), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");

/** As one word of a shell command, which is safe to print. */
export function quoted(text: string): string {
  if (/^[\w./+@,:][\w./+@,:=-]*$|^--?\w[\w./+@,:=-]*$|^--?$/.test(text)) return text;
  if (text.search(UNPRINTABLE) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  return `$'${text.replace(/['\\]/g, escapeBytes).replace(UNPRINTABLE, escapeBytes)}'`;
}
