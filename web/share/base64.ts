// Converts between bytes and Base64, with the functions that both browsers and Node have. Base64 carries
// bytes where only text can go: in shared links, in the page as a single HTML file, and in the build of
// Sightline's JavaScript library that is one file.

/** Each byte becomes an argument of `String.fromCharCode`, and the stack limits the number of arguments. */
const BYTES_PER_CALL = 1 << 13;

export function toBase64(bytes: Uint8Array): string {
  let binaryString = "";
  for (let offset = 0; offset < bytes.length; offset += BYTES_PER_CALL) {
    const charCodes = bytes.subarray(offset, offset + BYTES_PER_CALL) as unknown as number[];
    binaryString += String.fromCharCode.apply(null, charCodes);
  }
  return btoa(binaryString);
}

/** Throws if the text is not Base64. */
export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  const binaryString = atob(text);
  const bytes = new Uint8Array(binaryString.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binaryString.charCodeAt(index);
  return bytes;
}
