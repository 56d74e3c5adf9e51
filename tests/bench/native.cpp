// The native program that the benchmark compares the WebAssembly build with. It decodes a capture on one
// thread, with our core or with stock OpenCSD, and prints how many instructions or samples it has counted.
// The core cannot read perf.data, so tests/bench/plan.ts writes a plan: the capture's tables as text.
//
//   core_bench core|opencsd CAPTURE < PLAN

#include <fstream>
#include <iostream>

#include "core/sources/coresight/etm_piece.h"
#include "core/sources/spe/spe_piece.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

template <class Value>
Value read_value() {
  Value value{};
  std::cin >> value;
  return value;
}

/// Reads a table of the plan: its numbers of rows and columns, and then each column's name and values.
template <class Row>
std::vector<Row> read_table() {
  std::vector<Row> rows(read_value<size_t>());
  const auto column_count = read_value<size_t>();
  for (size_t column = 0; column < column_count; ++column) {
    const auto column_name = read_value<std::string>();
    std::vector<uint64_t> values(rows.size());
    for (uint64_t& value : values) value = read_value<uint64_t>();
    Row::columns([&]<class Field>(const char* name, Field Row::* member) {
      if (name != column_name) return;
      for (size_t row = 0; row < rows.size(); ++row) {
        rows[row].*member = static_cast<Field>(static_cast<int64_t>(values[row]));
      }
    });
  }
  return rows;
}

/// Gives the core a whole binary. The path "-" stands for one that is missing.
void load_image(Images& images, ImageId id, const std::string& path) {
  if (path == "-") {
    images.describe(id, {});
    return;
  }
  constexpr FunctionId kFunctionsPerImage = 1U << 20;
  constexpr size_t kPageBytes = size_t{1} << Images::kPageBits;
  const Bytes file = read_file(path);
  images.describe(id, {.code_size = file.size(),
                       .first_function = id * kFunctionsPerImage,
                       .functions = FunctionBounds(read_symbol_table(file, nullptr).bounds())});
  for (size_t at = 0; at < file.size(); at += kPageBytes) {
    const ByteView page = ByteView(file).subspan(at, std::min(kPageBytes, file.size() - at));
    images.supply_page(id, static_cast<uint32_t>(at / kPageBytes), {page.begin(), page.end()});
  }
}

class Capture {
 public:
  explicit Capture(const char* path) : file_(path, std::ios::binary) {}

  ByteView read_span(const Span& span) {
    bytes_.resize(static_cast<size_t>(span.size));
    file_.seekg(static_cast<std::streamoff>(span.offset));
    file_.read(reinterpret_cast<char*>(bytes_.data()), static_cast<std::streamsize>(bytes_.size()));
    return bytes_;
  }

  void feed(PieceDecoder& piece, const std::vector<Span>& spans) {
    for (const Span& span : spans) {
      piece.begin_span(span);
      piece.feed(read_span(span));
      piece.end_span();
    }
  }

 private:
  std::ifstream file_;
  Bytes bytes_;
};

/// Counts the instructions in one AUX record. All processes must have the same program at the same address.
double count_by_opencsd(Machine& machine, const std::vector<TraceUnit>& units, const Span& span,
                        ByteView trace) {
  machine.units = units;
  std::erase_if(machine.units, [&](const TraceUnit& unit) {
    return span.sink == Span::kUnframed ? unit.cpu != span.cpu : unit.sink != span.sink;
  });
  double count = 0;
  for (const auto& [cpu, path] : paths_by_opencsd(machine, trace, span.sink != Span::kUnframed)) {
    for (const Step& step : path) count += static_cast<double>(step.end - step.start) / 4;
  }
  return count;
}

/// Returns the number of instructions or samples in the capture.
double run(bool uses_opencsd, Capture capture) {
  const Clock clock = read_table<Clock>().at(0);
  const auto spaces = read_table<AddressSpaceOrigin>();
  const auto tasks = read_table<Task>();
  const auto mappings = read_table<MappingEvent>();
  const auto units = read_table<TraceUnit>();
  const auto models = read_table<CpuModel>();
  std::vector<std::string> paths(read_value<size_t>());
  Images images(paths.size());
  for (ImageId id = 0; id < paths.size(); ++id) {
    std::getline(std::cin >> std::ws, paths[id]);
    load_image(images, id, paths[id]);
  }
  AddressSpaces code(spaces, tasks, mappings);
  AddressSpaces data(spaces, tasks, {});
  EtmSystem etm(units, clock, code, images);
  const SpeSystem spe(models, {});
  Machine machine;
  if (uses_opencsd) {
    const MappingEvent& program = mappings.at(0);
    machine.map(program.start - program.offset, read_file(paths.at(program.image)));
  }

  double count = 0;
  while (true) {
    // Each remaining table is the spans of one piece, and an empty one ends the plan.
    const auto spans = read_table<Span>();
    if (spans.empty()) break;
    if (uses_opencsd) {
      for (const Span& span : spans) count += count_by_opencsd(machine, units, span, capture.read_span(span));
    } else if (units.empty()) {
      SpePieceDecoder piece(spe, clock, code, data, images, {}, {});
      capture.feed(piece, spans);
      for (const ThreadSamples& thread : piece.finish().threads) count += thread.samples;
    } else {
      EtmPieceDecoder piece(etm, {}, {});
      capture.feed(piece, spans);
      for (const FunctionCount& row : piece.finish().profile) count += row.instructions;
    }
  }
  return count;
}

}  // namespace
}  // namespace sightline::test

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const bool uses_opencsd = argv[1] == std::string("opencsd");
  const double count = sightline::test::run(uses_opencsd, sightline::test::Capture(argv[2]));
  std::cout << static_cast<uint64_t>(count) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
