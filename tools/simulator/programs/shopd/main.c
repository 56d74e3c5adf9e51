#include "shopd/shopd.h"

static struct metrics {
  u32 requests, errors;
  u64 bytes_sent;
} metrics;

static int receive_request(char* input) { return read(0, input, REQUEST_BYTES) == REQUEST_BYTES; }

static void record_metrics(enum status status, const struct buffer* body) {
  metrics.errors += status != OK;
  metrics.bytes_sent += body->size;
  metrics.requests++;
}

void handle_request(struct text input) {
  struct request request;
  struct buffer body;
  body.size = 0;
  enum status status = BAD_REQUEST;
  if (parse_request(&request, input))
    status = authenticate(&request) ? route_request(&request, &body) : UNAUTHORIZED;
  if (status != OK) render_error(&body, status);
  send_response(status, &body);
  record_metrics(status, &body);
}

static void serve(void) {
  char input[REQUEST_BYTES];
  while (receive_request(input)) handle_request((struct text){input, REQUEST_BYTES});
}

int main(void) {
  load_catalog();
  open_sessions();
  serve();
  return metrics.errors == metrics.requests;
}
