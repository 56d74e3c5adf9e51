#include "shopd/shopd.h"

INLINE char to_lower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

int text_equals(struct text a, struct text b) {
  if (a.size != b.size) return 0;
  for (u32 i = 0; i < a.size; i++)
    if (a.data[i] != b.data[i]) return 0;
  return 1;
}

int text_equals_ignoring_case(struct text a, struct text b) {
  if (a.size != b.size) return 0;
  for (u32 i = 0; i < a.size; i++)
    if (to_lower(a.data[i]) != to_lower(b.data[i])) return 0;
  return 1;
}

// Returns what precedes the separator and leaves what follows it in `rest`.
struct text split_at(struct text* rest, char separator) {
  struct text head = {rest->data, 0};
  while (head.size < rest->size && head.data[head.size] != separator) head.size++;
  const u32 used = head.size + (head.size < rest->size);
  rest->data += used;
  rest->size -= used;
  return head;
}

struct text trim_spaces(struct text text) {
  while (text.size && text.data[0] <= ' ') text.data++, text.size--;
  while (text.size && text.data[text.size - 1] <= ' ') text.size--;
  return text;
}

u32 parse_number(struct text digits) {
  u32 value = 0;
  for (u32 i = 0; i < digits.size; i++) value = 10 * value + digits.data[i] - '0';
  return value;
}

void append_text(struct buffer* out, struct text text) {
  char* end = out->data + out->size;
  for (u32 i = 0; i < text.size; i++) end[i] = text.data[i];
  out->size += text.size;
}

void append_number(struct buffer* out, u32 value) {
  if (value >= 10) append_number(out, value / 10);
  append_char(out, '0' + value % 10);
}
