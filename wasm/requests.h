// What a query asks of a piece, read from JavaScript.
#pragma once

#include "core/aggregates/aggregates.h"
#include "core/aggregates/trace_locations.h"
#include "core/stacks/replay_request.h"
#include "wasm/columns.h"

namespace sightline::wasm {

inline std::optional<SampleFilter> to_sample_filter(const val& filter) {
  if (filter.isUndefined()) return std::nullopt;
  return SampleFilter{.traits = filter["traits"].as<uint32_t>(),
                      .levels = filter["levels"].as<uint32_t>(),
                      .events = filter["events"].as<uint64_t>(),
                      .min_latency = filter["minLatency"].as<uint32_t>(),
                      .addresses = from_table<Interval>(filter["addresses"]),
                      .code = from_table<ImageRange>(filter["code"]),
                      .objects = from_table<ImageRange>(filter["objects"]),
                      .speculative = filter["speculative"].as<bool>()};
}

inline Selection to_selection(const val& selection) {
  return {.cpus = from_array<int32_t>(selection["cpus"]),
          .pids = from_array<int32_t>(selection["pids"]),
          .tids = from_array<int32_t>(selection["tids"]),
          .times = from_table<Interval>(selection["times"]),
          .functions = from_array<FunctionId>(selection["functions"]),
          .exception_levels = selection["exceptionLevels"].as<uint32_t>(),
          .samples = to_sample_filter(selection["samples"]),
          .by_instructions = selection["byInstructions"].as<bool>(),
          .windows = from_table<InstructionWindow>(selection["windows"])};
}

inline AggregateRequest to_aggregate_request(const val& request) {
  return {.names = emscripten::vecFromJSArray<std::string>(request["names"]),
          .line_bits = request["lineBits"].as<unsigned>(),
          .page_bits = request["pageBits"].as<unsigned>(),
          .block_bits = request["blockBits"].as<unsigned>(),
          .watched_lines = from_array<uint64_t>(request["watchedLines"]),
          .heat_rows = from_array<uint64_t>(request["heatRows"]),
          .heat_columns = from_array<uint64_t>(request["heatColumns"])};
}

inline LocationRequest to_location_request(const val& locations) {
  if (locations.isUndefined()) return {};
  return {static_cast<LocationRequest::Sought>(locations["sought"].as<uint8_t>()),
          locations["span"].as<uint32_t>(), locations["cpu"].as<int32_t>(), locations["value"].as<double>()};
}

inline View to_view(const val& view) {
  return {view["from"].as<double>(), view["until"].as<double>(), view["grain"].as<double>()};
}

inline std::optional<ReplayRequest> to_replay_request(const val& replay) {
  if (replay.isUndefined()) return std::nullopt;
  const val scale = replay["scale"];
  ReplayRequest request{.scale = {static_cast<Axis>(scale["axis"].as<uint8_t>()), scale["origin"].as<Time>(),
                                  scale["rate"].as<double>()},
                        .window = {static_cast<uint64_t>(replay["from"].as<double>()),
                                   static_cast<uint64_t>(replay["until"].as<double>())},
                        .watched = from_array<FunctionId>(replay["watched"]),
                        .path = replay["path"].as<bool>(),
                        .sought = from_table<ImageRange>(replay["sought"])};
  if (!replay["detail"].isUndefined()) request.detail = to_view(replay["detail"]);
  if (!replay["soughtAddress"].isUndefined()) request.sought_address = replay["soughtAddress"].as<uint64_t>();
  request.enter(from_array<uint8_t>(replay["entries"]));
  return request;
}

}  // namespace sightline::wasm
