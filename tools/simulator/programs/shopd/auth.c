// Sessions are found by a digest of their token. The hash is a toy: it only has to look like work.
#include "shopd/shopd.h"

enum { SESSION_SLOTS = 32, STRETCH_ROUNDS = 48 };

static struct session {
  u64 digest;
  u32 user;
} sessions[SESSION_SLOTS];

INLINE u64 rotate(u64 value, int bits) { return value << bits | value >> (64 - bits); }

u64 hash_text(struct text text) {
  u64 hash = 0x243f6a8885a308d3;
  for (u32 i = 0; i < text.size; i++) hash = rotate(hash ^ text.data[i], 23) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

static void hash_round(u64 state[4]) {
  for (int i = 0; i < 4; i++) state[i] = rotate(state[i] + state[(i + 1) % 4], 17) ^ state[(i + 2) % 4];
}

static u64 digest_token(struct text token) {
  u64 state[4] = {hash_text(token), 1, 2, 3};
  for (int round = 0; round < STRETCH_ROUNDS; round++) hash_round(state);
  return state[0] | 1;  // 0 marks a free slot
}

static struct session* find_session(u64 digest) {
  u32 slot = (digest >> 8) % SESSION_SLOTS;
  while (sessions[slot].digest && sessions[slot].digest != digest) slot = (slot + 1) % SESSION_SLOTS;
  return &sessions[slot];
}

void open_sessions(void) {
  static struct buffer token;
  for (u32 user = 1; user <= USER_COUNT; user++) {
    token.size = 0;
    append_text(&token, TEXT("demo-user-"));
    append_number(&token, user);
    const u64 digest = digest_token((struct text){token.data, token.size});
    *find_session(digest) = (struct session){digest, user};
  }
}

int authenticate(struct request* request) {
  struct text token = find_header(request, TEXT("authorization"));
  if (!text_equals(split_at(&token, ' '), TEXT("Bearer"))) return 0;
  request->user = find_session(digest_token(token))->user;
  return request->user != 0;
}
