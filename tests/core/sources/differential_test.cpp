// The walker, our use of OpenCSD, stock OpenCSD and the known path must agree, however the trace is cut and
// fed.
#include <set>
#include <sstream>

#include "tests/core/support/paths.h"
#include "tests/core/support/random_run.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

constexpr size_t kBranches = 3000;

/// SIGHTLINE_SEEDS makes a longer search.
uint32_t seed_count() {
  const char* setting = std::getenv("SIGHTLINE_SEEDS");
  return setting != nullptr ? static_cast<uint32_t>(std::stoul(setting)) : 24;
}

TraceUnit unit_for(uint32_t seed) {
  TraceUnit unit = bit(seed, 0) ? kEtm4 : kEte;
  if (bit(seed, 1)) unit.configr = 0x8080;               // the thread is in VMID
  if (bit(seed, 2)) unit.configr |= 1U << 11 | 1U << 4;  // timestamps and cycle counts
  if (seed % 24 >= 16) unit.configr |= 1U << 12;         // the return stack
  unit.dated = 1;
  return unit;
}

/// Adds up the lines of each stack, whichever of its frames are inferred.
std::map<std::string, uint64_t> counts_of(std::string stacks) {
  std::erase(stacks, '?');
  std::map<std::string, uint64_t> counts;
  std::istringstream stream(stacks);
  for (std::string line; std::getline(stream, line);)
    counts[line.substr(0, line.rfind(' '))] += std::stoull(line.substr(line.rfind(' ')));
  return counts;
}

/// A pause between two moves can be drawn in either's frame, so the depth of what runs nothing is left out.
std::multiset<std::string> lines_of(const std::string& calls) {
  std::multiset<std::string> lines;
  std::istringstream stream(calls);
  for (std::string line; std::getline(stream, line);)
    lines.insert(line.ends_with(" 0/0") ? line.substr(line.find_first_not_of(' ')) : line);
  return lines;
}

class Differential : public testing::TestWithParam<uint32_t> {
 protected:
  Differential() { machine_.units = {unit_for(GetParam())}; }

  std::vector<Way> ways(bool framed) const {
    std::mt19937 random(GetParam());
    std::vector<Way> ways;
    for (const bool opencsd : {false, true}) {
      ways.push_back({.opencsd = opencsd, .framed = framed});
      ways.push_back({.opencsd = opencsd, .chunk_bytes = 1 + random() % 3, .framed = framed});
      // The engine does not cut trace that has a return stack.
      if (machine_.units[0].has_return_stack()) continue;
      for (const size_t frames : {size_t{1}, 2 + random() % 30, 30 + random() % 300}) {
        ways.push_back({.opencsd = opencsd,
                        .piece_bytes = 16 * frames,
                        .chunk_bytes = 1 + random() % 700,
                        .framed = framed});
      }
    }
    return ways;
  }

  static std::string describe(const Way& way) {
    return std::string(way.opencsd ? "OpenCSD" : "walker") + ", pieces of " +
           std::to_string(way.piece_bytes) + ", chunks of " + std::to_string(way.chunk_bytes);
  }

  Machine machine_ = machine_with_real_code();
};

TEST_P(Differential, RawTraceGivesTheKnownPath) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Bytes& trace = run.trace.bytes();
  ASSERT_TRUE(same_path(without_threads(run.path), paths_by_opencsd(machine_, trace, false)[0]));
  std::map<std::string, uint64_t> profile;
  for (const Step& step : run.path) {
    for (uint64_t address = step.start; address < step.end; address += 4)
      ++profile[machine_.function_at(address)];
  }

  const Decoded reference = machine_.decode(trace);
  for (Way way : ways(false)) {
    SCOPED_TRACE(describe(way));
    Decoded decoded = machine_.decode(trace, way);
    ASSERT_TRUE(same_path(run.path, decoded.path()));
    ASSERT_FALSE(decoded.used_opencsd);
    ASSERT_EQ(decoded.gaps, reference.gaps);
    ASSERT_EQ(decoded.bytes, reference.bytes);
    ASSERT_EQ(decoded.bytes.decoded + decoded.bytes.lost, trace.size());
    ASSERT_EQ(decoded.gaps[GapKind::kOverflow], run.overflows);
    ASSERT_EQ(decoded.gaps[GapKind::kCorrupt] + decoded.gaps[GapKind::kCodeMismatch] +
                  decoded.gaps[GapKind::kNoPath],
              0U);
    ASSERT_EQ(decoded.exceptions, run.exceptions);
    ASSERT_EQ(decoded.cycles, run.cycles);
    ASSERT_EQ(decoded.profile, profile);
    ASSERT_EQ(decoded.targets, run.targets);
    ASSERT_EQ(decoded.stacks, reference.stacks);

    way.ranges = false;
    ASSERT_EQ(machine_.decode(trace, way).stacks, reference.stacks);
    way.stacks = false;
    const Decoded fastest = machine_.decode(trace, way);
    ASSERT_EQ(fastest.profile, profile);
    ASSERT_EQ(fastest.targets, run.targets);
  }
}

TEST_P(Differential, PacketByPacketGivesTheSamePathAndWhereItOverflowed) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Bytes& trace = run.trace.bytes();
  for (Way way : ways(false)) {
    SCOPED_TRACE(describe(way));
    way.gap_locations = true;
    Decoded decoded = machine_.decode(trace, way);
    ASSERT_TRUE(same_path(run.path, decoded.path()));
    std::erase_if(decoded.gap_locations,
                  [](const TraceLocation& place) { return place.gap != GapKind::kOverflow; });
    ASSERT_EQ(decoded.gap_locations.size(), run.overflows);
    for (const TraceLocation& place : decoded.gap_locations)
      ASSERT_EQ(load<uint16_t>(&trace.at(static_cast<size_t>(place.offset))), kOverflowPayload << 8);
  }
}

TEST_P(Differential, CallsDoNotDependOnWhereTheTraceIsCut) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Axis axis = !machine_.units[0].has_timestamps() ? Axis::kInstructions
                    : GetParam() % 3 == 0               ? Axis::kCycles
                                                        : Axis::kTime;
  const Decoded reference = machine_.decode(run.trace.bytes(), {.axis = axis});
  ASSERT_EQ(counts_of(reference.replayed_stacks), counts_of(reference.stacks));
  ASSERT_GT(lines_of(reference.calls).size(), 100U);
  for (Way way : ways(false)) {
    SCOPED_TRACE(describe(way));
    way.axis = axis;
    way.ranges = false;
    const Decoded decoded = machine_.decode(run.trace.bytes(), way);
    ASSERT_EQ(decoded.replayed_stacks, reference.replayed_stacks);
    ASSERT_EQ(lines_of(decoded.calls), lines_of(reference.calls));
  }
}

TEST_P(Differential, FramesOfThreeCpusGiveTheKnownPaths) {
  machine_.units.resize(3, machine_.units[0]);
  std::map<uint8_t, Bytes> sources;
  std::vector<std::vector<Step>> paths;
  size_t written = 0;
  for (uint32_t cpu = 0; cpu < 3; ++cpu) {
    TraceUnit& unit = machine_.units[cpu];
    unit.cpu = static_cast<int32_t>(cpu);
    unit.trace_id = 1 + 55 * cpu;
    RandomRun run = random_run(machine_, unit, 1000 * (cpu + 1) + GetParam(), kBranches / (1 + 2 * cpu));
    sources[static_cast<uint8_t>(unit.trace_id)] = run.trace.bytes();
    written += run.trace.bytes().size();
    paths.push_back(run.path);
  }
  const Bytes trace = frames_of(sources, GetParam());
  auto stock = paths_by_opencsd(machine_, trace, true);
  for (int32_t cpu = 0; cpu < 3; ++cpu) ASSERT_TRUE(same_path(without_threads(paths[cpu]), stock[cpu]));

  for (const Way& way : ways(true)) {
    SCOPED_TRACE(describe(way));
    Decoded decoded = machine_.decode(trace, way);
    ASSERT_EQ(decoded.bytes.written, written);
    ASSERT_EQ(decoded.bytes.decoded + decoded.bytes.lost, written);
    for (int32_t cpu = 0; cpu < 3; ++cpu) ASSERT_TRUE(same_path(paths[cpu], decoded.paths[cpu]));
  }
}

TEST_P(Differential, DamageCostsOnlyTheTraceUpToTheNextSync) {
  RandomRun before = random_run(machine_, machine_.units[0], GetParam(), kBranches / 3);
  RandomRun after = random_run(machine_, machine_.units[0], GetParam() + 5000, kBranches / 3);
  Bytes trace = before.trace.bytes();
  std::mt19937 random(GetParam());
  for (int n = 0; n < 20; ++n) trace[random() % trace.size()] = static_cast<uint8_t>(random());
  trace.insert(trace.end(), after.trace.bytes().begin(), after.trace.bytes().end());

  for (Way way : ways(false)) {
    SCOPED_TRACE(describe(way));
    way.axis = Axis::kTime;  // a replay must survive it too
    const std::vector<Step> path = machine_.decode(trace, way).path();
    ASSERT_GE(path.size(), after.path.size());
    ASSERT_TRUE(same_path({after.path.begin() + 1, after.path.end()},
                          {path.end() - std::ssize(after.path) + 1, path.end()}));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Differential, testing::Range(0U, seed_count()));

TEST(RandomRuns, UseEveryAtomAndAddressPacket) {
  const Machine machine = machine_with_real_code();
  const RandomRun run = random_run(machine, kEte, 1, 1'000'000);
  for (unsigned header = 0xc0; header <= 0xff; ++header) EXPECT_TRUE(run.trace.headers()[header]) << header;
  for (const unsigned header : {0x81, 0x82, 0x85, 0x90, 0x91, 0x92, 0x95, 0x9a, 0x9d})
    EXPECT_TRUE(run.trace.headers()[header]) << header;
  EXPECT_GT(run.overflows, 0U);
}

}  // namespace
}  // namespace sightline::test
