#include "recommend/recommend.h"

void build_histogram(struct worker* worker) {
  for (u32 i = 0; i < BATCH; i++) worker->histogram[mix(worker->events[i].item) >> 24]++;
}

// Replaces the least of the heap.
static void sift_down(u32* heap, u32 value) {
  u32 at = 0;
  for (u32 child; (child = 2 * at + 1) < TOP_COUNT; at = child) {
    if (child + 1 < TOP_COUNT && heap[child + 1] < heap[child]) child++;
    if (value <= heap[child]) break;
    heap[at] = heap[child];
  }
  heap[at] = value;
}

static void clear_top(struct worker* worker) {
  for (u32 i = 0; i < TOP_COUNT; i++) worker->top[i] = 0;
}

static u32 blend_score(const struct worker* worker, const struct event* event) {
  return (event->score >> 8) + worker->histogram[event->item % COUNT_OF(worker->histogram)];
}

void select_top(struct worker* worker) {
  clear_top(worker);
  for (u32 i = 0; i < BATCH; i++) {
    const u32 score = blend_score(worker, &worker->events[i]);
    if (score > worker->top[0]) sift_down(worker->top, score);
  }
  worker->digest += worker->top[0];
}

void write_report(const struct worker* workers) {
  for (u32 i = 0; i < THREADS; i++) write(1, workers[i].top, sizeof workers[i].top);
}
