// 64 MiB of nodes, linked in an order that no prefetcher can follow.
#include "recommend/recommend.h"

struct node graph_nodes[NODE_COUNT] CACHE_ALIGNED;

static void number_nodes(void) {
  for (u32 i = 0; i < NODE_COUNT; i++) graph_nodes[i].item = i;
}

static void link_nodes(void) {
  for (u32 i = 0; i < NODE_COUNT; i++) graph_nodes[i].next = &graph_nodes[(i * 300301 + 12347) % NODE_COUNT];
}

void load_graph(void) {
  number_nodes();
  link_nodes();
}

static void follow_links(struct node** cursors) {
  for (u32 walk = 0; walk < WALKS; walk++) cursors[walk] = cursors[walk]->next;
}

static void note_visit(struct worker* worker, const struct node* node) {
  worker->histogram[mix(node - graph_nodes) >> 24]++;
}

void walk_graph(struct worker* worker, u32 steps) {
  struct node* cursors[WALKS];
  for (u32 walk = 0; walk < WALKS; walk++) cursors[walk] = &graph_nodes[next_random(worker) % NODE_COUNT];
  for (u32 step = 0; step < steps; step++) {
    follow_links(cursors);
    note_visit(worker, cursors[step % WALKS]);
  }
}
