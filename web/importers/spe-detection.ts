// Recognizes a file that is a bare buffer of samples from Arm's Statistical Profiling Extension (SPE), so
// that raw-dump.ts can import it. Such a buffer has no magic number, so its packets are walked. A packet is a
// header byte and perhaps a payload, and a record is the packets of one sample. The headers are the
// `SPE_HEADER0_*` of perf's util/arm-spe-decoder/arm-spe-pkt-decoder.h.

interface HeaderPattern {
  mask: number;
  value: number;
}

const PAD = 0x00;
const END = 0x01;
const TIMESTAMP = 0x71;
/** The header of the Address packet with index 0, which holds the address of the sampled instruction. */
const INSTRUCTION_ADDRESS = 0xb0;
/** The first byte of an extended header. The byte after it looks like an ordinary header. */
const EXTENDED: HeaderPattern = { mask: 0xfc, value: 0x20 };

const HEADERS_WITH_PAYLOAD: HeaderPattern[] = Object.values({
  EVENTS: { mask: 0xcf, value: 0x42 },
  SOURCE: { mask: 0xcf, value: 0x43 },
  CONTEXT: { mask: 0xfc, value: 0x64 },
  OP_TYPE: { mask: 0xfc, value: 0x48 },
  ADDRESS: { mask: 0xf8, value: 0xb0 },
  COUNTER: { mask: 0xf8, value: 0x98 },
  TIMESTAMP: { mask: 0xff, value: TIMESTAMP },
});

const matches = (header: number, { mask, value }: HeaderPattern): boolean => (header & mask) === value;

/** Bits 5 and 4 of a header hold the base-2 logarithm of the size of its payload. */
const payloadBytes = (header: number): number => 1 << ((header >> 4) & 3);

/**
 * Tells whether the bytes hold more complete records than invalid headers. A record is complete if it has an
 * instruction address and then an End or Timestamp packet. Some invalid headers are allowed, because the
 * bytes may begin in the middle of a packet.
 */
export function looksLikeSpe(bytes: Uint8Array): boolean {
  let recordCount = 0;
  let invalidCount = 0;
  let hasInstructionAddress = false;
  let offset = 0;
  while (offset < bytes.length) {
    const header = bytes[offset];
    offset++;
    if (HEADERS_WITH_PAYLOAD.some((pattern) => matches(header, pattern))) offset += payloadBytes(header);
    else if (header !== PAD && header !== END && !matches(header, EXTENDED)) invalidCount++;

    const endsRecord = header === END || header === TIMESTAMP;
    if (header === INSTRUCTION_ADDRESS) {
      hasInstructionAddress = true;
    } else if (endsRecord && hasInstructionAddress) {
      recordCount++;
      hasInstructionAddress = false;
    }
  }
  return recordCount > invalidCount;
}
