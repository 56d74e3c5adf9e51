// Quotes text for the shell commands that Sightline prints. The text can come from a capture, so the result
// must be safe both to show on a terminal and to paste into a shell.

/**
 * Matches the characters that a terminal would act on instead of showing: control characters, Unicode's line
 * and paragraph separators, and the controls of bidirectional text.
 */
export const UNPRINTABLE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

// Words such as `lib/a.so` and options such as `--cpu=1` need no quotes. A word must not begin with `=`,
// which zsh would expand to the path of a command.
const PLAIN_WORD = /^[\w./+@,:][\w./+@,:=-]*$/;
const PLAIN_OPTION = /^--?(\w[\w./+@,:=-]*)?$/;

/** Spells each UTF-8 byte of a character as an octal escape. */
function escapeAsOctal(char: string): string {
  return Array.from(new TextEncoder().encode(char), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join(
    "",
  );
}

/** Returns `text` as one word of a shell command. */
export function shellQuote(text: string): string {
  if (PLAIN_WORD.test(text) || PLAIN_OPTION.test(text)) return text;
  // This uses `search`, because `RegExp.test` keeps state between calls on a regular expression with `g`.
  if (text.search(UNPRINTABLE) < 0) return `'${text.replaceAll("'", "'\\''")}'`;
  // Unprintable characters must be escaped, and of the shell's forms of quoting only $'…' has escapes.
  return `$'${text.replace(/['\\]/g, escapeAsOctal).replace(UNPRINTABLE, escapeAsOctal)}'`;
}
