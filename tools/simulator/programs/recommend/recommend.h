// A batch job that recommends items on four threads: the program of the sampling demo.
#pragma once

#include "runtime/runtime.h"

enum { THREADS = 4, NODE_COUNT = 1 << 19, BATCH = 2048, FEATURES = 16, TOP_COUNT = 64, WALKS = 4 };

struct node {
  struct node* next;
  u32 item;
  u32 features[29];
};

struct event {
  u32 user, item, seconds, score;
};

// Each thread's own memory.
struct worker {
  u32 index, random;
  u64 digest;
  u8 encoded[16 * BATCH];
  struct event events[BATCH];
  u32 histogram[256];
  u32 top[TOP_COUNT];
} CACHE_ALIGNED;

struct model {
  u32 min_seconds;
  u32 weights[FEATURES];
};

// Two threads count in here, each in a field of its own, but the fields share a cache line.
struct pipeline_stats {
  volatile u64 events_filtered;
  volatile u64 events_scored;
};

extern struct model model;
extern struct pipeline_stats stats;

INLINE u32 next_random(struct worker* worker) { return mix(worker->random += 0x9e3779b9) >> 4; }

// threads.c
void start_workers(void (*entry)(void*), struct worker* workers);
void barrier_wait(const struct worker* worker);

// graph.c
void load_graph(void);
void walk_graph(struct worker* worker, u32 steps);

// events.c
void fetch_batch(struct worker* worker);
void decode_batch(struct worker* worker);
void filter_events(struct worker* worker);

// score.c
void load_model(void);
void score_events(struct worker* worker);

// rank.c
void build_histogram(struct worker* worker);
void select_top(struct worker* worker);
void write_report(const struct worker* workers);
