// The limits of the benchmark: our core, or stock OpenCSD, built natively and on one thread.
//
//   core_bench core|opencsd CAPTURE < PLAN
//
// tests/bench/plan.ts writes the plan. It prints the instructions or samples that it has counted.
#include <fstream>
#include <iostream>

#include "core/sources/coresight/etm_piece.h"
#include "core/sources/spe/spe_piece.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

template <class Value>
Value next() {
  Value value{};
  std::cin >> value;
  return value;
}

/// Its length, its width, and each column after its name.
template <class Row>
std::vector<Row> next_table() {
  std::vector<Row> rows(next<size_t>());
  for (auto columns = next<size_t>(); columns != 0; --columns) {
    const auto wanted = next<std::string>();
    std::vector<uint64_t> values(rows.size());
    for (uint64_t& value : values) value = next<uint64_t>();
    Row::columns([&]<class Field>(const char* name, Field Row::* member) {
      for (size_t row = 0; name == wanted && row < rows.size(); ++row)
        rows[row].*member = static_cast<Field>(static_cast<int64_t>(values[row]));
    });
  }
  return rows;
}

void describe(Images& images, ImageId id, const std::string& path) {
  if (path == "-") return images.describe(id, {});
  constexpr FunctionId kFunctionsPerImage = 1U << 20;
  constexpr size_t kPageBytes = size_t{1} << Images::kPageBits;
  const Bytes file = read_file(path);
  images.describe(id, {.code_size = file.size(),
                       .first_function = id * kFunctionsPerImage,
                       .functions = FunctionBounds(symbols_of(file, nullptr).bounds())});
  for (size_t at = 0; at < file.size(); at += kPageBytes) {
    const ByteView page = ByteView(file).subspan(at, std::min(kPageBytes, file.size() - at));
    images.supply_page(id, static_cast<uint32_t>(at / kPageBytes), {page.begin(), page.end()});
  }
}

class Capture {
 public:
  explicit Capture(const char* path) : file_(path, std::ios::binary) {}

  ByteView bytes_of(const Span& span) {
    bytes_.resize(static_cast<size_t>(span.size));
    file_.seekg(static_cast<std::streamoff>(span.offset));
    file_.read(reinterpret_cast<char*>(bytes_.data()), static_cast<std::streamsize>(bytes_.size()));
    return bytes_;
  }

  void feed(auto& piece, const std::vector<Span>& spans) {
    for (const Span& span : spans) {
      piece.begin_span(span);
      piece.feed(bytes_of(span));
      piece.end_span();
    }
  }

 private:
  std::ifstream file_;
  Bytes bytes_;
};

/// All processes must have one program at one address.
double count_by_opencsd(Machine& machine, const std::vector<TraceUnit>& units, const Span& span,
                        ByteView trace) {
  machine.units = units;
  std::erase_if(machine.units, [&](const TraceUnit& unit) {
    return span.sink == Span::kRaw ? unit.cpu != span.cpu : unit.sink != span.sink;
  });
  double count = 0;
  for (const auto& [cpu, path] : paths_by_opencsd(machine, trace, span.sink != Span::kRaw)) {
    for (const Step& step : path) count += static_cast<double>(step.end - step.start) / 4;
  }
  return count;
}

double run(bool by_opencsd, Capture capture) {
  const Clock clock = next_table<Clock>().at(0);
  const auto spaces = next_table<Space>();
  const auto tasks = next_table<Task>();
  const auto mappings = next_table<MappingEvent>();
  const auto units = next_table<TraceUnit>();
  const auto models = next_table<CpuModel>();
  std::vector<std::string> paths(next<size_t>());
  Images images(paths.size());
  for (ImageId id = 0; id < paths.size(); ++id) {
    std::getline(std::cin >> std::ws, paths[id]);
    describe(images, id, paths[id]);
  }
  AddressSpaces code(spaces, tasks, mappings);
  AddressSpaces data(spaces, tasks, {});
  EtmSystem etm(units, clock, code, images);
  const SpeSystem spe(models, {});
  Machine machine;
  if (by_opencsd)
    machine.map(mappings.at(0).start - mappings[0].offset, read_file(paths.at(mappings[0].image)));

  double count = 0;
  for (auto spans = next_table<Span>(); !spans.empty(); spans = next_table<Span>()) {
    if (by_opencsd) {
      for (const Span& span : spans) count += count_by_opencsd(machine, units, span, capture.bytes_of(span));
    } else if (units.empty()) {
      SpePiece piece(SpeAnalyses(spe, clock, code, data, images, {}));
      capture.feed(piece, spans);
      for (const ThreadSamples& lane : piece.analyses().threads()) count += lane.samples;
    } else {
      EtmPiece piece(etm, {});
      capture.feed(piece, spans);
      for (const FunctionCount& row : piece.profile()) count += row.instructions;
    }
  }
  return count;
}

}  // namespace
}  // namespace sightline::test

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const double count =
      sightline::test::run(argv[1] == std::string("opencsd"), sightline::test::Capture(argv[2]));
  std::cout << static_cast<uint64_t>(count) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
