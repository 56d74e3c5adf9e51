// Compresses a log from standard input, block by block: the background process of the trace demo.
#include "runtime/runtime.h"

enum { BLOCK_BYTES = 1024, MIN_MATCH = 4, MAX_MATCH = 127 };

static u8 block[BLOCK_BYTES + MIN_MATCH], packed[2 * BLOCK_BYTES];
static u16 last_seen[256];

static u32 checksum(const u8* data, u32 size) {
  u32 sum = 1, sum_of_sums = 0;
  for (u32 i = 0; i < size; i++) sum_of_sums += sum += data[i];
  return sum_of_sums << 16 ^ sum;
}

static void forget_matches(void) {
  for (u32 i = 0; i < COUNT_OF(last_seen); i++) last_seen[i] = 0;
}

static u32 find_candidate(u32 at) {
  u16* slot = &last_seen[mix(block[at] | block[at + 1] << 8 | block[at + 2] << 16) >> 24];
  const u32 candidate = *slot;
  *slot = at;
  return candidate;
}

static u32 match_length(u32 earlier, u32 at, u32 size) {
  u32 length = 0;
  while (at + length < size && length < MAX_MATCH && block[earlier + length] == block[at + length]) length++;
  return length;
}

static u8* emit_match(u8* out, u32 distance, u32 length) {
  *out++ = 0x80 | length;
  *out++ = distance;
  *out++ = distance >> 8;
  return out;
}

static u8* compress_block(u8* out, u32 size) {
  forget_matches();
  for (u32 at = 0; at < size;) {
    const u32 earlier = find_candidate(at), length = at ? match_length(earlier, at, size) : 0;
    if (length < MIN_MATCH) {
      *out++ = block[at++];
    } else {
      out = emit_match(out, at - earlier, length);
      at += length;
    }
  }
  return out;
}

static int pack_block(u32 size) {
  u8* end = compress_block(packed, size);
  const u32 sum = checksum(block, size);
  for (u32 shift = 0; shift < 32; shift += 8) *end++ = sum >> shift;
  return write(1, packed, end - packed) > 0;
}

int main(void) {
  for (long size; (size = read(0, block, BLOCK_BYTES)) > 0;)
    if (!pack_block(size)) return 1;
  return 0;
}
