#include "shopd/shopd.h"

static void json_string(struct buffer* out, const char* text) {
  append_char(out, '"');
  for (; *text; text++) {
    if (*text == '"' || *text == '\\') append_char(out, '\\');
    append_char(out, *text);
  }
  append_char(out, '"');
}

static void json_key(struct buffer* out, char before, const char* key) {
  append_char(out, before);
  json_string(out, key);
  append_char(out, ':');
}

static void json_money(struct buffer* out, u32 cents) {
  append_number(out, cents / 100);
  append_char(out, '.');
  append_char(out, '0' + cents / 10 % 10);
  append_char(out, '0' + cents % 10);
}

void render_product(struct buffer* out, const struct product* product) {
  json_key(out, '{', "id");
  append_number(out, product->id);
  json_key(out, ',', "name");
  json_string(out, product->name);
  json_key(out, ',', "price");
  json_money(out, product->cents);
  json_key(out, ',', "stock");
  append_number(out, product->stock);
  append_char(out, '}');
}

void render_products(struct buffer* out, const struct product** products, u32 count) {
  append_char(out, '[');
  for (u32 i = 0; i < count; i++) {
    if (i) append_char(out, ',');
    render_product(out, products[i]);
  }
  append_char(out, ']');
}

void render_total(struct buffer* out, u32 user, u32 cents) {
  json_key(out, '{', "user");
  append_number(out, user);
  json_key(out, ',', "total");
  json_money(out, cents);
  append_char(out, '}');
}

void render_error(struct buffer* out, enum status status) {
  json_key(out, '{', "error");
  append_number(out, status);
  append_char(out, '}');
}
