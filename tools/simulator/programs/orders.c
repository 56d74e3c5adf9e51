// Serves 40 requests. Request 23 misses the price cache and is far slower than the rest.
// Also exercises recursion, a callback, a tail call (lookup to quote) and longjmp.
#include "runtime/runtime.h"

typedef u64 jmp_buf[13];
__attribute__((returns_twice)) int setjmp(jmp_buf state);
__attribute__((noreturn)) void longjmp(jmp_buf state, int value);

static jmp_buf rejected;
static u32 prices[1024];
u32 rebuilds;

int by_value(const u32* a, const u32* b) { return (*a > *b) - (*a < *b); }

void sort(u32* values, u32 count, int (*compare)(const u32*, const u32*)) {
  for (u32 gap = count / 2; gap; gap /= 2) {
    for (u32 next = gap; next < count; next++) {
      u32 value = values[next], at = next;
      for (; at >= gap && compare(&values[at - gap], &value) > 0; at -= gap) values[at] = values[at - gap];
      values[at] = value;
    }
  }
}

void rebuild_prices(u32 seed) {
  for (u32 i = 0; i < COUNT_OF(prices); i++) prices[i] = mix(seed + i) % 10000;
  sort(prices, COUNT_OF(prices), by_value);
  rebuilds++;
}

u32 discount(u32 depth) { return depth < 2 ? depth : mix(discount(depth - 1)) + mix(discount(depth - 2)); }

u32 quote(u32 id) { return prices[mix(id) % COUNT_OF(prices)] + discount(6 + id % 3); }

u32 lookup(u32 id) {
  if (id == 23) rebuild_prices(id);
  return quote(id);
}

void validate(u32 id) {
  if (id % 13 == 12) longjmp(rejected, 1);
}

// Writes backwards from `end` and returns the first digit.
char* format_number(char* end, u32 value) {
  do *--end = '0' + value % 10;
  while (value /= 10);
  return end;
}

void handle_request(u32 id) {
  char line[16], *end = line + sizeof line;
  validate(id);
  end[-1] = '\n';
  const char* start = format_number(end - 1, lookup(id));
  write(1, start, end - start);
}

int main(void) {
  for (volatile u32 id = 0; id < 40; id++)
    if (!setjmp(rejected)) handle_request(id);
  return 0;
}
