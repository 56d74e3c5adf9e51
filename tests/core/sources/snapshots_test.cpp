// Trace from Juno boards and Arm's models, which comes with OpenCSD's source.
#include <filesystem>
#include <fstream>
#include <utility>

#include "tests/core/support/paths.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

using Section = std::map<std::string, std::string>;
using Ini = std::map<std::string, Section>;

Ini read_ini(const std::string& path) {
  Ini ini;
  std::ifstream file(path);
  std::string section;
  for (std::string line; std::getline(file, line);) {
    std::erase_if(line, [](char each) { return each == ' ' || each == '\r'; });
    if (line.starts_with('[')) section = line.substr(1, line.size() - 2);
    if (const size_t equals = line.find('='); equals != std::string::npos) {
      ini[section][line.substr(0, std::min(equals, line.find('(')))] = line.substr(equals + 1);
    }
  }
  return ini;
}

uint64_t number(const std::string& text) { return text.empty() ? 0 : std::stoull(text, nullptr, 0); }

void map_dumps(Machine& machine, const std::string& folder, Ini& core) {
  for (auto& [name, dump] : core) {
    if (!name.starts_with("dump")) continue;
    Bytes bytes = read_file(folder + dump["file"]);
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(number(dump["offset"])));
    if (dump.contains("length")) bytes.resize(std::min<size_t>(bytes.size(), number(dump["length"])));
    machine.map(number(dump["address"]), bytes);
  }
}

TraceUnit unit_of(Section& registers, int32_t cpu) {
  const auto get = [&](const char* name) { return static_cast<uint32_t>(number(registers[name])); };
  // These traces are of bare metal or of one kernel, so their context IDs name no thread that we could map.
  constexpr uint32_t kThreadBits = 0x80c0;
  return {cpu,
          0,
          get("TRCTRACEIDR"),
          get("TRCCONFIGR") & ~kThreadBits,
          get("TRCIDR0"),
          get("TRCIDR1"),
          get("TRCIDR2"),
          get("TRCIDR8"),
          get("TRCDEVARCH")};
}

/// Missing code pushes and pops unseen. After it OpenCSD still trusts its return stack, and we wait for an
/// address.
testing::AssertionResult most_of_path(const std::vector<Step>& expected, const std::vector<Step>& actual) {
  const auto instructions = [](const std::vector<Step>& path) {
    std::vector<uint64_t> addresses;
    for (const Step& step : path) {
      for (uint64_t address = step.start; address < step.end; address += 4) addresses.push_back(address);
    }
    return addresses;
  };
  const std::vector<uint64_t> theirs = instructions(expected);
  const std::vector<uint64_t> ours = instructions(actual);
  size_t found = 0;
  for (const uint64_t address : theirs) found += found < ours.size() && ours[found] == address ? 1 : 0;
  if (found == ours.size() && 100 * found >= 97 * theirs.size()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << found << " of our " << ours.size() << " instructions are among "
                                     << theirs.size();
}

class Snapshot : public testing::TestWithParam<std::string> {};

TEST_P(Snapshot, DecodesAsStockOpenCsdDoes) {
  const std::string folder = OPENCSD_TESTS "/" + GetParam() + "/";
  Ini snapshot = read_ini(folder + "snapshot.ini");
  Ini traces = read_ini(folder + snapshot["trace"]["metadata"]);
  const std::string buffers = traces["trace_buffers"]["buffers"];
  Section& buffer = traces[buffers.substr(0, buffers.find(','))];
  Machine machine;
  machine.units.clear();
  bool has_memory = false;
  for (const auto& [key, file] : snapshot["device_list"]) {
    Ini device = read_ini(folder + file);
    if (device["device"]["class"] == "core" && !std::exchange(has_memory, true))
      map_dumps(machine, folder, device);
    if (device["regs"].contains("TRCIDR0") &&
        traces["source_buffers"][device["device"]["name"]] == buffer["name"]) {
      machine.units.push_back(unit_of(device["regs"], static_cast<int32_t>(machine.units.size())));
    }
  }
  const bool framed = buffer["format"] == "coresight";
  const Bytes trace = read_file(folder + buffer["file"]);
  const auto expected = paths_by_opencsd(machine, trace, framed);
  ASSERT_FALSE(expected.empty());

  const bool can_cut = !machine.units[0].is_speculative() && !machine.units[0].has_return_stack();
  for (const bool opencsd : {false, true}) {
    for (const size_t piece_bytes : {trace.size(), can_cut ? 512 : trace.size()}) {
      Decoded decoded = machine.decode(
          trace, {.opencsd = opencsd, .piece_bytes = piece_bytes, .chunk_bytes = 999, .framed = framed});
      for (const auto& [cpu, path] : expected) {
        const auto compare = machine.units[0].has_return_stack() ? most_of_path : same_path;
        EXPECT_TRUE(compare(path, without_threads(decoded.paths[cpu])))
            << "CPU " << cpu << ", OpenCSD " << opencsd << ", pieces of " << piece_bytes;
      }
    }
  }
}

std::vector<std::string> snapshots() {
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

INSTANTIATE_TEST_SUITE_P(OpenCsd, Snapshot, testing::ValuesIn(snapshots()), [](const auto& info) {
  std::string name = info.param.substr(info.param.find('/') + 1);
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace sightline::test
