// Hands data to the user, as a downloaded file or on the clipboard.

/** The browser does not say when a download has begun, so its URL is kept for this long. */
const DOWNLOAD_URL_LIFETIME_MS = 60_000;

export function download(name: string, blob: Blob): void {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(blob);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), DOWNLOAD_URL_LIFETIME_MS);
}

/** Returns whether the text was copied. Browsers refuse that on plain HTTP, except for localhost. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}
