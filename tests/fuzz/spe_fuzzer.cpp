// Records and their tallies. A byte of options, then packets.
#include "core/sources/spe/spe_piece.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ByteView trace(data, size);
  const uint8_t options = take_byte(trace);
  const SpeSystem system({{0, bit(options, 0) ? 0x413fd0c1 : 0xc00fac40}}, {{0, 100, 41}});
  AddressSpaces spaces({{}}, {}, {});
  Images images(3);
  SpePiece piece(
      SpeAnalyses(system, {}, spaces, spaces, images,
                  {.timeline = true,
                   .samples = true,
                   .aggregates = {.names = {"sites", "siteBuckets", "targets", "kinds", "latencies", "lines",
                                            "pages", "data", "nodes", "extents"}}}));
  piece.begin_span(
      {.size = static_cast<double>(trace.size()), .cpu = 0, .skip = bit(options, 1) ? Span::kGuess : 0});
  const size_t step = bit(options, 2) ? 5 : trace.size();
  for (size_t at = 0; at < trace.size(); at += step)
    piece.feed(trace.subspan(at, std::min(step, trace.size() - at)));
  piece.end_span();
  require(piece.bytes().padding >= 0, "no byte is used twice");
  SiteHistograms total;
  total.merge(piece.analyses().aggregates().site_buckets.bytes());
  for (const SiteBucketRow& row : total.rows())
    require(latency_bucket(row.bucket) == row.bucket, "a bucket has its least value for a name");
  return 0;
}
