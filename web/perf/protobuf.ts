// Reads the protocol buffers in which simpleperf, Android's counterpart of perf, stores symbols. Their
// integers include kernel addresses, which need all 64 bits, so they are read as bigints. The library pbf
// would round them to doubles.

import type { FieldReader } from "../io/fields.ts";

/** The low three bits of a field's tag, as in "Encoding" in the documentation of Protocol Buffers. */
const WireType = { VARINT: 0, I64: 1, LEN: 2 } as const;
const WIRE_TYPE_BITS = 3;
const WIRE_TYPE_MASK = (1 << WIRE_TYPE_BITS) - 1;

const MAX_VARINT_BYTES = 10;
const VARINT_CONTINUES = 0x80;

function readVarint(fields: FieldReader): bigint {
  let value = 0n;
  for (let n = 0; n < MAX_VARINT_BYTES; n++) {
    const byte = fields.u8();
    value |= BigInt(byte & ~VARINT_CONTINUES) << BigInt(7 * n);
    if (!(byte & VARINT_CONTINUES)) return BigInt.asUintN(64, value);
  }
  throw new RangeError("not a number");
}

/** The fields of one message, by their numbers. An absent field has its default value. */
export class ProtobufMessage {
  private readonly integers: (bigint | undefined)[] = [];
  /** The values of the strings and nested messages. Each is a list, because such a field can be repeated. */
  private readonly payloads: (FieldReader[] | undefined)[] = [];

  /** Throws a RangeError if the message is malformed. */
  constructor(encoded: FieldReader) {
    while (encoded.remaining) {
      const tag = Number(readVarint(encoded));
      const field = tag >> WIRE_TYPE_BITS;
      const wireType = tag & WIRE_TYPE_MASK;
      if (wireType === WireType.VARINT) {
        this.integers[field] = readVarint(encoded);
      } else if (wireType === WireType.LEN) {
        const length = Number(readVarint(encoded));
        this.payloads[field] ??= [];
        this.payloads[field].push(encoded.take(length));
      } else {
        // The other wire types, I64 and I32, have a fixed size. simpleperf uses neither, so they are skipped.
        encoded.skip(wireType === WireType.I64 ? 8 : 4);
      }
    }
  }

  integer(field: number): bigint {
    return this.integers[field] ?? 0n;
  }

  text(field: number): string {
    return this.payloads[field]?.[0].copy().text() ?? "";
  }

  messages(field: number): ProtobufMessage[] {
    return this.payloads[field]?.map((payload) => new ProtobufMessage(payload.copy())) ?? [];
  }
}
