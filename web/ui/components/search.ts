/** A search finds any part of a name, in either case. In quotes it finds that very name. */
export function searchMatcher(search: string | undefined): ((name: string) => boolean) | undefined {
  const text = search?.trim();
  if (!text) return undefined;
  if (/^".*"$/s.test(text)) return (name) => name === text.slice(1, -1);
  const needle = text.toLowerCase();
  return (name) => name.toLowerCase().includes(needle);
}

export const exactSearch = (name: string): string => `"${name}"`;
