#include "recommend/recommend.h"

struct model model CACHE_ALIGNED;

void load_model(void) {
  model.min_seconds = 30;
  for (u32 i = 0; i < FEATURES; i++) model.weights[i] = 1 + mix(i + 1) % 100;
}

static void count_scored(void) { stats.events_scored++; }

void score_events(struct worker* worker) {
  for (struct event* event = worker->events; event < worker->events + BATCH; event++) {
    event->score = event->seconds * model.weights[event->item % FEATURES];
    count_scored();
  }
}
