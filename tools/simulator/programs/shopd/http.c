#include "shopd/shopd.h"

static struct buffer response;

static struct text next_line(struct text* input) { return trim_spaces(split_at(input, '\n')); }

static int parse_request_line(struct request* request, struct text line) {
  request->method = split_at(&line, ' ');
  request->query = split_at(&line, ' ');
  request->path = split_at(&request->query, '?');
  return text_equals(line, TEXT("HTTP/1.1"));
}

static void parse_header(struct header* header, struct text line) {
  header->name = split_at(&line, ':');
  header->value = trim_spaces(line);
}

static int parse_headers(struct request* request, struct text* input) {
  request->header_count = 0;
  for (struct text line; (line = next_line(input)).size;) {
    if (request->header_count == MAX_HEADERS) return 0;
    parse_header(&request->headers[request->header_count++], line);
  }
  return 1;
}

int parse_request(struct request* request, struct text input) {
  return parse_request_line(request, next_line(&input)) && parse_headers(request, &input);
}

struct text find_header(const struct request* request, struct text name) {
  for (u32 i = 0; i < request->header_count; i++)
    if (text_equals_ignoring_case(request->headers[i].name, name)) return request->headers[i].value;
  return TEXT("");
}

u32 query_number(const struct request* request, struct text name) {
  for (struct text rest = request->query; rest.size;) {
    struct text pair = split_at(&rest, '&');
    if (text_equals(split_at(&pair, '='), name)) return parse_number(pair);
  }
  return 0;
}

static void append_status_line(enum status status) {
  append_text(&response, TEXT("HTTP/1.1 "));
  append_number(&response, status);
  append_text(&response, status == OK ? TEXT(" OK\r\n") : TEXT(" Error\r\n"));
}

static void append_headers(const struct buffer* body) {
  append_text(&response, TEXT("Content-Type: application/json\r\nContent-Length: "));
  append_number(&response, body->size);
  append_text(&response, TEXT("\r\n\r\n"));
}

void send_response(enum status status, const struct buffer* body) {
  response.size = 0;
  append_status_line(status);
  append_headers(body);
  append_text(&response, (struct text){body->data, body->size});
  for (long sent = 0, count = 1; sent < response.size && count > 0; sent += count)
    count = write(1, response.data + sent, response.size - sent);
}
