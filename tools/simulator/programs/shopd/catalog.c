// Products, in a tree by ID and in an index by price.
#include "shopd/shopd.h"

static struct product products[PRODUCT_COUNT], *root;
static const struct product* price_index[PRODUCT_COUNT];
static int price_index_is_stale;
static u32 current_season;

static void name_product(struct product* product) {
  const u32 length = 8 + mix(product->id) % 11;
  for (u32 i = 0; i < length; i++) product->name[i] = 'a' + mix(product->id * 31 + i) % 26;
}

static struct product* build_tree(u32 first, u32 end) {
  if (first == end) return 0;
  const u32 middle = (first + end) / 2;
  products[middle].left = build_tree(first, middle);
  products[middle].right = build_tree(middle + 1, end);
  return &products[middle];
}

void load_catalog(void) {
  for (u32 id = 0; id < PRODUCT_COUNT; id++) {
    products[id].id = id;
    products[id].cents = 199 + 25 * id;
    products[id].stock = mix(id) % 40;
    name_product(&products[id]);
    price_index[id] = &products[id];
  }
  root = build_tree(0, PRODUCT_COUNT);
}

const struct product* find_product(u32 id) {
  const struct product* node = root;
  while (node && node->id != id) node = id < node->id ? node->left : node->right;
  return node;
}

// Cheap for its caller: the next search for deals pays for it.
void update_prices(u32 season) {
  current_season = season;
  price_index_is_stale = 1;
}

int compare_prices(const struct product* a, const struct product* b) {
  return a->cents != b->cents ? (int)(a->cents - b->cents) : (int)(a->id - b->id);
}

// Quadratic, which goes unnoticed for as long as the index is nearly in order.
void insertion_sort(const struct product** items, u32 count,
                    int (*compare)(const struct product*, const struct product*)) {
  for (u32 next = 1; next < count; next++) {
    const struct product* item = items[next];
    u32 at = next;
    for (; at && compare(items[at - 1], item) > 0; at--) items[at] = items[at - 1];
    items[at] = item;
  }
}

static void rebuild_price_index(void) {
  for (u32 id = 0; id < PRODUCT_COUNT; id++) products[id].cents = 199 + mix(mix(id + current_season)) % 9600;
  insertion_sort(price_index, PRODUCT_COUNT, compare_prices);
  cache_clear();
  price_index_is_stale = 0;
}

static u32 count_cheaper(u32 cents) {
  u32 low = 0, high = PRODUCT_COUNT;
  while (low < high) {
    const u32 middle = (low + high) / 2;
    if (price_index[middle]->cents < cents) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

u32 find_deals(u32 max_cents, const struct product** deals, u32 limit) {
  if (price_index_is_stale) rebuild_price_index();
  u32 count = 0;
  for (u32 at = count_cheaper(max_cents); at-- && count < limit;)
    if (price_index[at]->stock) deals[count++] = price_index[at];
  return count;
}
