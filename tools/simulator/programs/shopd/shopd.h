// A shop's API server: the program of the trace demo.
#pragma once

#include "runtime/runtime.h"

enum { REQUEST_BYTES = 256, PRODUCT_COUNT = 384, USER_COUNT = 16, MAX_HEADERS = 8 };
enum status { OK = 200, BAD_REQUEST = 400, UNAUTHORIZED = 401, NOT_FOUND = 404 };

struct text {
  const char* data;
  u32 size;
};
#define TEXT(literal) ((struct text){literal, sizeof literal - 1})

struct buffer {
  u32 size;
  char data[2044];
};

struct header {
  struct text name, value;
};

struct request {
  struct text method, path, query;
  struct header headers[MAX_HEADERS];
  u32 header_count;
  u32 user;
};

struct product {
  u32 id, cents, stock;
  char name[20];
  struct product *left, *right;
};

// text.c
int text_equals(struct text a, struct text b);
int text_equals_ignoring_case(struct text a, struct text b);
struct text split_at(struct text* rest, char separator);
struct text trim_spaces(struct text text);
u32 parse_number(struct text digits);
void append_text(struct buffer* out, struct text text);
void append_number(struct buffer* out, u32 value);
INLINE void append_char(struct buffer* out, char c) { out->data[out->size++] = c; }

// http.c
int parse_request(struct request* request, struct text input);
struct text find_header(const struct request* request, struct text name);
u32 query_number(const struct request* request, struct text name);
void send_response(enum status status, const struct buffer* body);

// auth.c
u64 hash_text(struct text text);
void open_sessions(void);
int authenticate(struct request* request);

// catalog.c
void load_catalog(void);
const struct product* find_product(u32 id);
void update_prices(u32 season);
u32 find_deals(u32 max_cents, const struct product** deals, u32 limit);

// cache.c
int cache_lookup(struct text key, struct buffer* out);
void cache_store(struct text key, const struct buffer* body);
void cache_clear(void);

// json.c
void render_product(struct buffer* out, const struct product* product);
void render_products(struct buffer* out, const struct product** products, u32 count);
void render_total(struct buffer* out, u32 user, u32 cents);
void render_error(struct buffer* out, enum status status);

// routes.c
enum status route_request(struct request* request, struct buffer* body);
