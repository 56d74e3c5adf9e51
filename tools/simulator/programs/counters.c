// The code and data behind the sharing case, in which two threads write different fields of `stats` (false
// sharing) and the same `total` (true sharing), and only read `limits`.
#include "runtime/runtime.h"

struct stats {
  volatile long hits, misses;
} stats CACHE_ALIGNED;
volatile long total CACHE_ALIGNED;
volatile long limits[8] CACHE_ALIGNED;

void count_hit(void) { stats.hits++; }
void count_miss(void) { stats.misses++; }
void add_total(void) { total++; }
long read_limit(int n) { return limits[n]; }

int main(void) {
  count_hit();
  count_miss();
  add_total();
  return read_limit(1);
}
