// Extracts the examples from a page of the manual, so that tests can run them.

/** Returns the text of each fenced code block in that language. */
export function examplesIn(markdown, language) {
  return [...markdown.matchAll(new RegExp(`^\`\`\`${language}\\n([^]*?)^\`\`\`$`, "gm"))].map(
    ([, code]) => code,
  );
}
