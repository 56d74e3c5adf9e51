// Checks the CoreSight decoders against each other on random runs through real code, whose true path is
// known. The walker (our own decoder), our use of OpenCSD, and stock OpenCSD must all find that path. They
// must do so however the trace is cut into pieces for parallel workers, and in whatever chunks it is fed.

#include <set>
#include <sstream>

#include "tests/core/support/frame_writer.h"
#include "tests/core/support/paths.h"
#include "tests/core/support/random_run.h"
#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

constexpr size_t kBranches = 3000;

/// The environment variable SIGHTLINE_SEEDS sets the number of random runs, for a longer or shorter search.
uint32_t seed_count() {
  const char* setting = std::getenv("SIGHTLINE_SEEDS");
  return setting != nullptr ? static_cast<uint32_t>(std::stoul(setting)) : 24;
}

/// Any 24 consecutive seeds cover every combination of features.
TraceUnit unit_for(uint32_t seed) {
  TraceUnit unit = bit(seed, 0) ? kEtm4 : kEte;
  if (bit(seed, 1)) unit.configr = kThreadInVmid;
  if (bit(seed, 2)) unit.configr |= trcconfigr::kTs | trcconfigr::kCci;
  if (seed % 24 >= 16) unit.configr |= trcconfigr::kRs;
  unit.on_perf_clock = 1;
  return unit;
}

/// Adds up lines such as "main?;work 12" by stack, ignoring the "?" that marks an inferred frame.
std::map<std::string, uint64_t> instructions_by_stack(std::string stacks) {
  std::erase(stacks, '?');
  std::map<std::string, uint64_t> counts;
  std::istringstream stream(stacks);
  std::string line;
  while (std::getline(stream, line)) {
    const size_t space = line.rfind(' ');
    counts[line.substr(0, space)] += std::stoull(line.substr(space));
  }
  return counts;
}

/// Splits `Decoded::calls` into lines. A pause between a return and a call can be put in the frame of either,
/// so a line that ran no instructions loses the indentation that shows its depth.
std::multiset<std::string> call_lines(const std::string& calls) {
  std::multiset<std::string> lines;
  std::istringstream stream(calls);
  std::string line;
  while (std::getline(stream, line)) {
    if (line.ends_with(" 0/0")) line.erase(0, line.find_first_not_of(' '));
    lines.insert(line);
  }
  return lines;
}

/// The parameter is the seed.
class Differential : public testing::TestWithParam<uint32_t> {
 protected:
  Differential() { machine_.units = {unit_for(GetParam())}; }

  /// Returns options for both decoders, with several sizes of piece and chunk.
  std::vector<DecodeOptions> variants(bool framed) const {
    std::mt19937 random(GetParam());
    std::vector<DecodeOptions> variants;
    for (const bool opencsd : {false, true}) {
      variants.push_back({.opencsd = opencsd, .framed = framed});
      variants.push_back({.opencsd = opencsd, .chunk_bytes = 1 + random() % 3, .framed = framed});
      // The engine does not cut trace that has a return stack.
      if (machine_.units[0].has_return_stack()) continue;
      for (const size_t frames : {size_t{1}, 2 + random() % 30, 30 + random() % 300}) {
        variants.push_back({.opencsd = opencsd,
                            .piece_bytes = Deframer::kFrameSize * frames,
                            .chunk_bytes = 1 + random() % 700,
                            .framed = framed});
      }
    }
    return variants;
  }

  static std::string describe(const DecodeOptions& options) {
    return std::string(options.opencsd ? "OpenCSD" : "walker") + ", pieces of " +
           std::to_string(options.piece_bytes) + ", chunks of " + std::to_string(options.chunk_bytes);
  }

  /// Counts the path's instructions by function.
  std::map<std::string, uint64_t> profile_of(const Path& path) const {
    std::map<std::string, uint64_t> profile;
    for (const Step& step : path) {
      for (uint64_t address = step.start; address < step.end; address += 4)
        ++profile[machine_.function_at(address)];
    }
    return profile;
  }

  /// Returns what to measure calls in, out of what the trace has.
  Axis choose_axis() const {
    if (!machine_.units[0].has_timestamps()) return Axis::kInstructions;
    return GetParam() % 3 == 0 ? Axis::kCycles : Axis::kTime;
  }

  Machine machine_ = machine_with_real_code();
};

TEST_P(Differential, RawTraceGivesTheKnownPath) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Bytes& trace = run.trace.bytes();
  ASSERT_TRUE(same_path(without_threads(run.path), paths_by_opencsd(machine_, trace, /*framed=*/false)[0]));
  const std::map<std::string, uint64_t> profile = profile_of(run.path);

  const Decoded reference = machine_.decode(trace);
  for (DecodeOptions options : variants(/*framed=*/false)) {
    SCOPED_TRACE(describe(options));
    Decoded decoded = machine_.decode(trace, options);
    ASSERT_TRUE(same_path(run.path, decoded.path()));
    ASSERT_FALSE(decoded.used_opencsd);
    ASSERT_EQ(decoded.gaps, reference.gaps);
    ASSERT_EQ(decoded.bytes, reference.bytes);
    ASSERT_EQ(decoded.bytes.decoded + decoded.bytes.lost, trace.size());
    ASSERT_EQ(decoded.gaps[GapKind::kOverflow], run.overflows);
    ASSERT_EQ(decoded.gaps[GapKind::kCorrupt], 0U);
    ASSERT_EQ(decoded.gaps[GapKind::kCodeMismatch], 0U);
    ASSERT_EQ(decoded.gaps[GapKind::kNoPath], 0U);
    ASSERT_EQ(decoded.exceptions, run.exceptions);
    ASSERT_EQ(decoded.cycles, run.cycles);
    ASSERT_EQ(decoded.profile, profile);
    ASSERT_EQ(decoded.targets, run.targets);
    ASSERT_EQ(decoded.stacks, reference.stacks);

    // Asking for less lets the walker take its faster loops.
    options.ranges = false;
    ASSERT_EQ(machine_.decode(trace, options).stacks, reference.stacks);
    options.stacks = false;
    const Decoded fastest = machine_.decode(trace, options);
    ASSERT_EQ(fastest.profile, profile);
    ASSERT_EQ(fastest.targets, run.targets);
  }
}

TEST_P(Differential, PacketByPacketGivesTheSamePathAndWhereItOverflowed) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Bytes& trace = run.trace.bytes();
  for (DecodeOptions options : variants(/*framed=*/false)) {
    SCOPED_TRACE(describe(options));
    options.gap_locations = true;
    Decoded decoded = machine_.decode(trace, options);
    ASSERT_TRUE(same_path(run.path, decoded.path()));
    std::erase_if(decoded.gap_locations,
                  [](const TraceLocation& location) { return location.gap != GapKind::kOverflow; });
    ASSERT_EQ(decoded.gap_locations.size(), run.overflows);
    for (const TraceLocation& location : decoded.gap_locations) {
      const auto offset = static_cast<size_t>(location.offset);
      ASSERT_EQ(trace.at(offset), etm::kExtension.first);
      ASSERT_EQ(trace.at(offset + 1), etm::kOverflowPayload);
    }
  }
}

TEST_P(Differential, CallsDoNotDependOnWhereTheTraceIsCut) {
  RandomRun run = random_run(machine_, machine_.units[0], GetParam(), kBranches);
  const Axis axis = choose_axis();
  const Decoded reference = machine_.decode(run.trace.bytes(), {.axis = axis});
  ASSERT_EQ(instructions_by_stack(reference.replayed_stacks), instructions_by_stack(reference.stacks));
  ASSERT_GT(call_lines(reference.calls).size(), 100U);
  for (DecodeOptions options : variants(/*framed=*/false)) {
    SCOPED_TRACE(describe(options));
    options.axis = axis;
    options.ranges = false;
    const Decoded decoded = machine_.decode(run.trace.bytes(), options);
    ASSERT_EQ(decoded.replayed_stacks, reference.replayed_stacks);
    ASSERT_EQ(call_lines(decoded.calls), call_lines(reference.calls));
  }
}

TEST_P(Differential, FramesOfThreeCpusGiveTheKnownPaths) {
  machine_.units.resize(3, machine_.units[0]);
  TracesById traces;
  std::vector<Path> paths;
  size_t written = 0;
  for (uint32_t cpu = 0; cpu < 3; ++cpu) {
    TraceUnit& unit = machine_.units[cpu];
    unit.cpu = static_cast<int32_t>(cpu);
    unit.trace_id = 1 + 55 * cpu;
    RandomRun run = random_run(machine_, unit, 1000 * (cpu + 1) + GetParam(), kBranches / (1 + 2 * cpu));
    traces[static_cast<uint8_t>(unit.trace_id)] = run.trace.bytes();
    written += run.trace.bytes().size();
    paths.push_back(run.path);
  }
  const Bytes trace = write_frames(traces, GetParam());
  auto stock = paths_by_opencsd(machine_, trace, /*framed=*/true);
  for (int32_t cpu = 0; cpu < 3; ++cpu) ASSERT_TRUE(same_path(without_threads(paths[cpu]), stock[cpu]));

  for (const DecodeOptions& options : variants(/*framed=*/true)) {
    SCOPED_TRACE(describe(options));
    Decoded decoded = machine_.decode(trace, options);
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

  for (DecodeOptions options : variants(/*framed=*/false)) {
    SCOPED_TRACE(describe(options));
    // The second pass, which measures calls, must survive the damage too.
    options.axis = Axis::kTime;
    const Path path = machine_.decode(trace, options).path();
    ASSERT_GE(path.size(), after.path.size());
    // The first step after the damage is left out, because it may have been joined to the one before it.
    const Path expected(after.path.begin() + 1, after.path.end());
    ASSERT_TRUE(same_path(expected, {path.end() - std::ssize(expected), path.end()}));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Differential, testing::Range(0U, seed_count()));

TEST(RandomRuns, UseEveryAtomAndAddressPacket) {
  const Machine machine = machine_with_real_code();
  const RandomRun run = random_run(machine, kEte, 1, 1'000'000);
  for (unsigned header = etm::kAtom.first; header <= etm::kAtom.last; ++header) {
    EXPECT_TRUE(run.trace.has_written_header(header)) << header;
  }
  for (unsigned header = etm::kExactMatchAddress.first; header <= etm::kExactMatchAddress.last; ++header) {
    EXPECT_TRUE(run.trace.has_written_header(header)) << header;
  }
  // The first header of each of these is the one for A64.
  for (const etm::Headers headers : {etm::kContext, etm::kAddressWithContext32, etm::kAddressWithContext64,
                                     etm::kShortAddress, etm::kLongAddress32, etm::kLongAddress64}) {
    EXPECT_TRUE(run.trace.has_written_header(headers.first)) << unsigned{headers.first};
  }
  EXPECT_GT(run.overflows, 0U);
}

}  // namespace
}  // namespace sightline::test
