#include "recommend/recommend.h"

enum { FILTER_THREAD = 1, SCORE_THREAD = 2 };

struct pipeline_stats stats CACHE_ALIGNED;
struct worker workers[THREADS];

static void ingest(struct worker* worker) {
  for (u32 batch = 0; batch < 10 + worker->index; batch++) {
    fetch_batch(worker);
    decode_batch(worker);
  }
}

static void refine(struct worker* worker) {
  for (u32 pass = 0; pass < 200; pass++) {
    if (worker->index == FILTER_THREAD) {
      filter_events(worker);
    } else if (worker->index == SCORE_THREAD) {
      score_events(worker);
    } else if (pass % 2) {
      build_histogram(worker);
    }
  }
}

static void rank(struct worker* worker) {
  for (u32 pass = 0; pass < 60 - 8 * worker->index; pass++) select_top(worker);
}

static void run_worker(void* argument) {
  struct worker* worker = argument;
  barrier_wait(worker);
  ingest(worker);
  barrier_wait(worker);
  walk_graph(worker, 70000);
  barrier_wait(worker);
  refine(worker);
  barrier_wait(worker);
  rank(worker);
  barrier_wait(worker);
}

int main(void) {
  for (u32 i = 0; i < THREADS; i++) workers[i].index = workers[i].random = i;
  start_workers(run_worker, workers);
  load_model();
  load_graph();
  run_worker(&workers[0]);
  write_report(workers);
  return 0;
}
