#include "shopd/shopd.h"

enum { MAX_DEALS = 12 };

static enum status get_product(const struct request* request, struct text id, struct buffer* body) {
  if (cache_lookup(request->path, body)) return OK;
  const struct product* product = find_product(parse_number(id));
  if (!product) return NOT_FOUND;
  render_product(body, product);
  cache_store(request->path, body);
  return OK;
}

static enum status get_deals(const struct request* request, struct text limit, struct buffer* body) {
  const struct product* deals[MAX_DEALS];
  const u32 wanted = parse_number(limit);
  if (wanted > MAX_DEALS) return BAD_REQUEST;
  render_products(body, deals, find_deals(query_number(request, TEXT("under")), deals, wanted));
  return OK;
}

static u32 add_tax(u32 cents) { return cents + cents * 19 / 100; }

static u32 price_cart(u32 cart, u32 items) {
  u32 cents = 0;
  for (u32 i = 0; i < items; i++) cents += add_tax(find_product(mix(cart + i) % PRODUCT_COUNT)->cents);
  return cents;
}

static enum status post_checkout(const struct request* request, struct text cart, struct buffer* body) {
  render_total(body, request->user, price_cart(parse_number(cart), query_number(request, TEXT("items"))));
  return OK;
}

static enum status post_prices(const struct request* request, struct text season, struct buffer* body) {
  if (request->user != 1) return UNAUTHORIZED;
  update_prices(parse_number(season));
  append_text(body, TEXT("{}"));
  return OK;
}

static const struct route {
  struct text method, resource;
  enum status (*handler)(const struct request*, struct text argument, struct buffer* body);
} routes[] = {
    {TEXT("GET"), TEXT("products"), get_product},
    {TEXT("GET"), TEXT("deals"), get_deals},
    {TEXT("POST"), TEXT("checkout"), post_checkout},
    {TEXT("POST"), TEXT("prices"), post_prices},
};

static const struct route* match_route(struct text method, struct text resource) {
  for (const struct route* route = routes; route < routes + COUNT_OF(routes); route++)
    if (text_equals(route->method, method) && text_equals(route->resource, resource)) return route;
  return 0;
}

enum status route_request(struct request* request, struct buffer* body) {
  struct text rest = request->path;
  split_at(&rest, '/');
  const struct route* route = match_route(request->method, split_at(&rest, '/'));
  return route ? route->handler(request, rest, body) : NOT_FOUND;
}
