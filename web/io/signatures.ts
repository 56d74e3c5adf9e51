// The bytes with which files of well-known formats begin. Sightline recognizes its input by these bytes, and
// not by file names. Each character stands for one byte.

export const Signature = {
  BZIP2: "BZh",
  ELF: "\x7fELF",
  GZIP: "\x1f\x8b",
  /** The magic number of a JIT compiler's dump is "JiTD" as a little-endian word. */
  JITDUMP: "DTiJ",
  XZ: "\xfd7zXZ\x00",
  /** A zip begins with the local header of its first member. */
  ZIP: "PK\x03\x04",
  ZSTD: "\x28\xb5\x2f\xfd",
} as const;
