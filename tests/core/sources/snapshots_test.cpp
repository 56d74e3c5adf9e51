// Checks our CoreSight decoding against stock OpenCSD, on the real trace from Juno boards and Arm's models
// that comes with OpenCSD's source. Each test case is an OpenCSD snapshot: a folder of trace buffers, memory
// dumps, and .ini files that describe them and the trace units' registers.

#include <filesystem>
#include <fstream>

#include "tests/core/support/paths.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

using Section = std::map<std::string, std::string>;
using Ini = std::map<std::string, Section>;

/// A key such as "TRCIDR0(0x078)" loses the part in parentheses.
Ini read_ini(const std::string& path) {
  Ini ini;
  std::ifstream file(path);
  std::string section;
  std::string line;
  while (std::getline(file, line)) {
    std::erase_if(line, [](char each) { return each == ' ' || each == '\r'; });
    if (line.starts_with('[')) section = line.substr(1, line.size() - 2);
    const size_t equals = line.find('=');
    if (equals == std::string::npos) continue;
    const std::string key = line.substr(0, std::min(equals, line.find('(')));
    ini[section][key] = line.substr(equals + 1);
  }
  return ini;
}

uint64_t parse_number(const std::string& text) { return text.empty() ? 0 : std::stoull(text, nullptr, 0); }

void map_dumps(Machine& machine, const std::string& folder, Ini& core) {
  for (auto& [name, dump] : core) {
    if (!name.starts_with("dump")) continue;
    Bytes bytes = read_file(folder + dump["file"]);
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(parse_number(dump["offset"])));
    if (dump.contains("length")) bytes.resize(std::min<size_t>(bytes.size(), parse_number(dump["length"])));
    machine.map(parse_number(dump["address"]), bytes);
  }
}

TraceUnit read_trace_unit(Section& registers, int32_t cpu) {
  const auto get = [&](const char* name) { return static_cast<uint32_t>(parse_number(registers[name])); };
  // These traces are of bare metal or of one kernel, so their context IDs name no thread that we could map.
  constexpr uint32_t kThreadBits = trcconfigr::kCid | kThreadInVmid;
  return {.cpu = cpu,
          .trace_id = get("TRCTRACEIDR"),
          .configr = get("TRCCONFIGR") & ~kThreadBits,
          .idr0 = get("TRCIDR0"),
          .idr1 = get("TRCIDR1"),
          .idr2 = get("TRCIDR2"),
          .idr8 = get("TRCIDR8"),
          .devarch = get("TRCDEVARCH")};
}

/// A snapshot's first trace buffer, the trace units that wrote to it, and the memory of its first core.
struct LoadedSnapshot {
  Machine machine;
  Bytes trace;
  bool is_framed = false;
};

LoadedSnapshot load_snapshot(const std::string& folder) {
  Ini snapshot = read_ini(folder + "snapshot.ini");
  Ini metadata = read_ini(folder + snapshot["trace"]["metadata"]);
  const std::string buffer_names = metadata["trace_buffers"]["buffers"];
  Section& buffer = metadata[buffer_names.substr(0, buffer_names.find(','))];

  Machine machine;
  machine.units.clear();
  bool has_memory = false;
  for (const auto& [key, file] : snapshot["device_list"]) {
    Ini device = read_ini(folder + file);
    if (device["device"]["class"] == "core" && !has_memory) {
      map_dumps(machine, folder, device);
      has_memory = true;
    }
    const bool is_etm4_or_ete = device["regs"].contains("TRCIDR0");
    if (is_etm4_or_ete && metadata["source_buffers"][device["device"]["name"]] == buffer["name"]) {
      machine.units.push_back(read_trace_unit(device["regs"], static_cast<int32_t>(machine.units.size())));
    }
  }
  return {machine, read_file(folder + buffer["file"]), buffer["format"] == "coresight"};
}

std::vector<uint64_t> instruction_addresses(const Path& path) {
  std::vector<uint64_t> addresses;
  for (const Step& step : path) {
    for (uint64_t address = step.start; address < step.end; address += 4) addresses.push_back(address);
  }
  return addresses;
}

/// Succeeds if our path is OpenCSD's with at most 3% left out. Missing code pushes and pops the return stack
/// unseen. After such code OpenCSD still trusts its return stack, whereas we wait for an address.
testing::AssertionResult nearly_same_path(const Path& expected, const Path& actual) {
  const std::vector<uint64_t> theirs = instruction_addresses(expected);
  const std::vector<uint64_t> ours = instruction_addresses(actual);
  size_t found = 0;
  for (const uint64_t address : theirs) {
    if (found < ours.size() && ours[found] == address) ++found;
  }
  if (found == ours.size() && 100 * found >= 97 * theirs.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << found << " of our " << ours.size() << " instructions are among "
                                     << theirs.size();
}

/// The parameter is the snapshot's folder, relative to OpenCSD's tests.
class Snapshot : public testing::TestWithParam<std::string> {};

TEST_P(Snapshot, DecodesAsStockOpenCsdDoes) {
  const auto [machine, trace, is_framed] = load_snapshot(OPENCSD_TESTS "/" + GetParam() + "/");
  const std::map<int32_t, Path> expected = paths_by_opencsd(machine, trace, is_framed);
  ASSERT_FALSE(expected.empty());

  const TraceUnit& unit = machine.units[0];
  const auto compare = unit.has_return_stack() ? nearly_same_path : same_path;
  // Where the engine would cut the trace into pieces for parallel workers, so does the test.
  std::vector<size_t> piece_sizes{trace.size()};
  if (!unit.is_speculative() && !unit.has_return_stack()) piece_sizes.push_back(512);

  for (const bool opencsd : {false, true}) {
    for (const size_t piece_bytes : piece_sizes) {
      Decoded decoded = machine.decode(
          trace, {.opencsd = opencsd, .piece_bytes = piece_bytes, .chunk_bytes = 999, .framed = is_framed});
      for (const auto& [cpu, path] : expected) {
        EXPECT_TRUE(compare(path, without_threads(decoded.paths[cpu])))
            << "CPU " << cpu << ", OpenCSD " << opencsd << ", pieces of " << piece_bytes;
      }
    }
  }
}

std::vector<std::string> snapshot_folders() {
  std::vector<std::string> names;
  for (const char* name : {"a57_single_step", "bugfix-exact-match", "juno-ret-stck", "juno-uname-002",
                           "juno_r1_1", "test-file-mem-offsets"}) {
    names.push_back(std::string("snapshots/") + name);
  }
  for (const auto& entry : std::filesystem::directory_iterator(OPENCSD_TESTS "/snapshots-ete")) {
    const std::string name = entry.path().filename().string();
    // These two have no instructions.
    if (name != "event_test" && name != "tme_tcancel") names.push_back("snapshots-ete/" + name);
  }
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(OpenCsd, Snapshot, testing::ValuesIn(snapshot_folders()), [](const auto& info) {
  std::string name = info.param.substr(info.param.find('/') + 1);
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace sightline::test
