// Rendered responses, direct-mapped by a hash of their path.
#include "shopd/shopd.h"

static struct entry {
  u64 hash;
  struct buffer body;
} entries[64];

int cache_lookup(struct text key, struct buffer* out) {
  const u64 hash = hash_text(key);
  const struct entry* entry = &entries[hash % COUNT_OF(entries)];
  if (entry->hash != hash) return 0;
  append_text(out, (struct text){entry->body.data, entry->body.size});
  return 1;
}

void cache_store(struct text key, const struct buffer* body) {
  const u64 hash = hash_text(key);
  struct entry* entry = &entries[hash % COUNT_OF(entries)];
  entry->body.size = 0;
  append_text(&entry->body, (struct text){body->data, body->size});
  entry->hash = hash;
}

void cache_clear(void) {
  for (u32 i = 0; i < COUNT_OF(entries); i++) entries[i].hash = 0;
}
