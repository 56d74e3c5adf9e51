#include "recommend/recommend.h"

static u8* put_varint(u8* out, u32 value) {
  for (; value >= 0x80; value >>= 7) *out++ = value | 0x80;
  *out++ = value;
  return out;
}

// Stands in for a read from storage.
void fetch_batch(struct worker* worker) {
  u8* out = worker->encoded;
  for (u32 i = 0; i < BATCH; i++) {
    out = put_varint(out, next_random(worker) % 50000);
    out = put_varint(out, next_random(worker) % NODE_COUNT);
    out = put_varint(out, next_random(worker) % 300);
  }
}

static const u8* read_varint(const u8* in, u32* value) {
  u32 sum = 0, shift = 0;
  for (; *in & 0x80; shift += 7) sum |= (*in++ & 0x7f) << shift;
  *value = sum | *in << shift;
  return in + 1;
}

static const u8* decode_event(const u8* in, struct event* event) {
  in = read_varint(in, &event->user);
  in = read_varint(in, &event->item);
  in = read_varint(in, &event->seconds);
  event->score = mix(event->user ^ event->item);
  return in;
}

void decode_batch(struct worker* worker) {
  const u8* in = worker->encoded;
  for (u32 i = 0; i < BATCH; i++) in = decode_event(in, &worker->events[i]);
}

static void count_filtered(void) { stats.events_filtered++; }

void filter_events(struct worker* worker) {
  for (struct event* event = worker->events; event < worker->events + BATCH; event++) {
    if (event->seconds < model.min_seconds) event->score = 0;
    count_filtered();
  }
}
