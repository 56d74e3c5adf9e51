// The syntax of the page's search boxes. A search finds any part of a name, in upper or lower case. A search
// in double quotes finds exactly that name.

/** Returns a function that says whether a name matches the search, or undefined if the search is blank. */
export function searchMatcher(search: string | undefined): ((name: string) => boolean) | undefined {
  const text = search?.trim();
  if (!text) return undefined;
  if (/^".*"$/s.test(text)) {
    const exactName = text.slice(1, -1);
    return (name) => name === exactName;
  }
  const lowerCaseText = text.toLowerCase();
  return (name) => name.toLowerCase().includes(lowerCaseText);
}

/** Returns the search that finds only this name. */
export const exactSearch = (name: string): string => `"${name}"`;
