// Tests how the packets of Arm's Statistical Profiling Extension (SPE) become samples. A capture is decoded
// in pieces by parallel workers, and each is fed in chunks, so the tests also check that neither changes a
// result.

#include <gtest/gtest.h>

#include <random>

#include "core/sources/spe/spe_piece.h"
#include "tests/core/support/feed.h"
#include "tests/core/support/spe_writer.h"

namespace sightline::test {
namespace {

// These are values of MIDR_EL1.
constexpr uint32_t kNeoverseN1 = 0x413fd0c1, kAmpereOne = 0xc00fac40, kHip12 = 0x480fd060,
                   kUnlistedModel = 0xc00fac30;

// These are bits of the Events packet.
constexpr uint64_t kRetired = 1U << 1, kL1Access = 1U << 2, kL1Refill = 1U << 3, kLastLevelAccess = 1U << 8,
                   kLastLevelMiss = 1U << 9;

// The AUX record names one thread, the context switches two more, and perf's other records a fourth.
constexpr int32_t kAuxRecordThread = 40, kThreadFrom100 = 41, kThreadFrom200 = 42, kKnownThread = 99;

constexpr size_t kUnlimited = size_t{1} << 30;

struct DecodeSettings {
  uint32_t midr = kNeoverseN1;
  size_t piece_bytes = kUnlimited;
  size_t chunk_bytes = kUnlimited;
  bool lists_speculative = true;
};

struct Result {
  std::vector<Sample> samples;
  double retired = 0, speculative = 0, corrupt_records = 0;
};

SpeOutput decode_piece(ByteView bytes, size_t origin, int32_t skip, const DecodeSettings& settings) {
  const SpeSystem system(
      {{.cpu = 0, .midr = settings.midr}},
      {{.cpu = 0, .time = 100, .tid = kThreadFrom100}, {.cpu = 0, .time = 200, .tid = kThreadFrom200}});
  AddressSpaces spaces(std::vector<AddressSpaceOrigin>(2),
                       {{.tid = kKnownThread, .pid = kKnownThread, .space = 1}}, {});
  Images images(kGuestImage + 1);
  SpePieceDecoder piece(system, {}, spaces, spaces, images, {},
                        {.samples = true, .lists_speculative = settings.lists_speculative});
  const Span span{.size = static_cast<double>(std::min(settings.piece_bytes, bytes.size() - origin)),
                  .offset_in_segment = static_cast<double>(origin),
                  .cpu = 0,
                  .tid = kAuxRecordThread,
                  .skip = skip};
  feed_span(piece, span, bytes, settings.chunk_bytes);
  return std::move(piece.finish());
}

/// Decodes as the engine does: each piece guesses where its first record starts, and tries again if the piece
/// before it shows that the guess was wrong.
Result decode(const SpeWriter& writer, const DecodeSettings& settings = {}) {
  Result result;
  double true_skip = 0;
  for (size_t origin = 0; origin < writer.bytes.size(); origin += settings.piece_bytes) {
    SpeOutput output = decode_piece(writer.bytes, origin, origin == 0 ? 0 : Span::kGuess, settings);
    const SpanRecordBounds guess = output.edges.front();
    if (true_skip < guess.min_skip || true_skip > guess.max_skip) {
      output = decode_piece(writer.bytes, origin, static_cast<int32_t>(true_skip), settings);
    }
    true_skip = output.edges.front().next_skip;
    std::ranges::copy(output.samples, std::back_inserter(result.samples));
    for (const ThreadSamples& thread : output.threads) {
      result.retired += thread.samples;
      result.speculative += thread.speculative;
    }
    for (const Gap& gap : output.gaps.rows()) result.corrupt_records += gap.count;
  }
  return result;
}

Sample only_sample(const SpeWriter& writer, uint32_t midr = kNeoverseN1) {
  const Result result = decode(writer, {.midr = midr});
  EXPECT_EQ(result.samples.size(), 1U);
  return result.samples.at(0);
}

using Fields = std::tuple<uint64_t, uint64_t, uint16_t, uint64_t, Operation>;

/// Writes a record with random payloads. Each value of `layout` below 64 gives another sequence of packets.
Fields write_record(SpeWriter& writer, uint64_t layout, std::mt19937_64& random) {
  const bool is_load = bit(layout, 0);
  const bool has_address = bit(layout, 1);
  const bool has_latency = bit(layout, 2);
  const unsigned event_bytes = bit(layout, 3) ? 4 : 2;
  const size_t inner_padding = layout / 16 * 40;

  // The bytes of this address look like packet headers.
  constexpr uint64_t kConfusingAddress = 0x49b2'9871'0100;
  const uint64_t pc = random() >> 9;
  const uint64_t address = has_address ? kConfusingAddress + random() % 4 : 0;
  const auto latency = static_cast<uint16_t>(has_latency ? random() : 0);
  const uint64_t events = bits(random(), 8 * event_bytes - 1, 0);

  writer.pc(pc);
  if (is_load) {
    writer.load();
  } else {
    writer.branch();
  }
  writer.events(events, event_bytes).padding(inner_padding);
  if (has_address) writer.data_address(address);
  if (has_latency) writer.latency(latency);
  writer.end().padding(random() % 3);
  return {pc, address, latency, events, is_load ? Operation::kLoad : Operation::kBranch};
}

// The decoder remembers up to 32 layouts of up to 128 bytes. With 64 layouts, both limits are passed.
TEST(Spe, RecordsOfManyLayoutsKeepTheirOwnFields) {
  for (const unsigned layout_count : {3U, 16U, 64U}) {
    std::mt19937_64 random(layout_count);
    SpeWriter writer;
    std::vector<Fields> expected;
    while (expected.size() < 3000) expected.push_back(write_record(writer, random() % layout_count, random));

    for (const size_t chunk_bytes : {kUnlimited, size_t{1031}, size_t{7}}) {
      std::vector<Fields> actual;
      for (const Sample& sample : decode(writer, {.chunk_bytes = chunk_bytes}).samples) {
        actual.emplace_back(sample.pc, sample.data_va, sample.latency, sample.events, sample.operation);
      }
      EXPECT_TRUE(actual == expected) << layout_count << " layouts, in chunks of " << chunk_bytes;
    }
  }
}

TEST(Spe, AnOperationThatDidNotRetireIsCountedApartAndListedOnlyOnRequest) {
  SpeWriter writer;
  writer.pc(4).load().events(kRetired | kL1Access).end();
  writer.pc(8).load().events(kL1Access).end();

  const Result result = decode(writer, {.lists_speculative = false});
  EXPECT_EQ(result.retired, 1);
  EXPECT_EQ(result.speculative, 1);
  ASSERT_EQ(result.samples.size(), 1U);
  EXPECT_EQ(result.samples[0].pc, 4U);
  EXPECT_EQ(decode(writer, {.lists_speculative = true}).samples.size(), 2U);
}

TEST(Spe, KernelAndHypervisorAddressesGetTheirTopByte) {
  EXPECT_EQ(only_sample(SpeWriter().pc(0x400000).end()).pc, 0x400000U);
  EXPECT_EQ(only_sample(SpeWriter().pc(0xff800008001000, 1).end()).pc, 0xffff800008001000U);
  EXPECT_EQ(only_sample(SpeWriter().pc(0xff800008001000, 2).end()).exception_level, 2);

  constexpr uint64_t kSecureEl1 = uint64_t{1} << SpeWriter::kLevelShift;
  EXPECT_EQ(only_sample(SpeWriter().packet({SpeWriter::kAddress}, kSecureEl1 | 0x1000, 8).end()).pc, 0x1000U);
}

TEST(Spe, ADataAddressLosesItsTag) {
  const Sample user = only_sample(SpeWriter()
                                      .pc(4)
                                      .load()
                                      .data_address(0x0b00'aaaa'0000'1000)
                                      .physical_address(0xc700'0000'8000'1000)
                                      .end());
  EXPECT_EQ(user.data_va, 0xaaaa'0000'1000U);
  EXPECT_EQ(user.virtual_top, 0x0b);
  EXPECT_EQ(user.data_pa, 0x8000'1000U);
  EXPECT_EQ(user.physical_top, 0xc7);

  const Sample kernel = only_sample(SpeWriter().pc(4).load().data_address(0xf3ff'0000'1234'0000).end());
  EXPECT_EQ(kernel.data_va, 0xffff'0000'1234'0000U);
}

TEST(Spe, ExtendedHeadersAreReadAndUnknownIndexesSkipped) {
  const Bytes total_latency{SpeWriter::kExtended, SpeWriter::kCounter};
  const Bytes counter_8{SpeWriter::kExtended + 1, SpeWriter::kCounter};
  const Bytes counter_6{SpeWriter::kCounter + 6};
  const Bytes address_7{SpeWriter::kAddress + 7};
  SpeWriter writer;
  writer.pc(4).packet(total_latency, 77, 2);
  writer.packet(counter_8, 5, 2).packet(counter_6, 6, 2).packet(address_7, 1, 8);
  writer.load().end();

  const Sample sample = only_sample(writer);
  EXPECT_EQ(sample.pc, 4U);
  EXPECT_EQ(sample.latency, 77);
  EXPECT_EQ(sample.operation, Operation::kLoad);
}

TEST(Spe, EventsHaveOneToEightBytes) {
  for (const unsigned size : {1, 2, 4, 8}) {
    const uint64_t highest_bit = uint64_t{1} << (8 * size - 1);
    const uint64_t events = highest_bit | kRetired;
    EXPECT_EQ(only_sample(SpeWriter().pc(4).events(events, size).end()).events, events);
  }
}

TEST(Spe, ADataSourceMeansWhatTheModelSaysAndNothingForAStore) {
  constexpr uint64_t kMissedAllCaches = kRetired | kL1Access | kL1Refill | kLastLevelAccess | kLastLevelMiss;
  const SpeWriter load = SpeWriter().pc(4).load().data_source(8).events(kMissedAllCaches).end();
  const SpeWriter store = SpeWriter().pc(4).store().data_source(8).events(kMissedAllCaches).end();
  EXPECT_EQ(only_sample(load, kNeoverseN1).level, MemoryLevel::kL2);
  EXPECT_EQ(only_sample(load, kAmpereOne).level, MemoryLevel::kL1);
  EXPECT_EQ(only_sample(load, kHip12).level, MemoryLevel::kDram);
  EXPECT_EQ(only_sample(load, kUnlistedModel).level, MemoryLevel::kDram) << "by the last-level miss";
  EXPECT_EQ(only_sample(store, kNeoverseN1).level, MemoryLevel::kUnknown);
}

TEST(Spe, TheThreadComesFromTheContextElseTheSwitchesElseTheBuffer) {
  EXPECT_EQ(only_sample(SpeWriter().pc(4).context(kKnownThread).timestamp(150)).tid, kKnownThread);
  EXPECT_EQ(only_sample(SpeWriter().pc(4).timestamp(199)).tid, kThreadFrom100);
  EXPECT_EQ(only_sample(SpeWriter().pc(4).timestamp(200)).tid, kThreadFrom200);
  EXPECT_EQ(only_sample(SpeWriter().pc(4).end()).tid, kAuxRecordThread);
}

// In a PID namespace, a Context packet has the host's ID of a thread, which none of perf's records names.
TEST(Spe, AContextThatPerfDoesNotKnowGivesWayToTheSwitchesAndTheBuffer) {
  constexpr uint32_t kHostsId = 123456;
  EXPECT_EQ(only_sample(SpeWriter().pc(4).context(kHostsId).timestamp(150)).tid, kThreadFrom100);
  EXPECT_EQ(only_sample(SpeWriter().pc(4).context(kHostsId).end()).tid, kAuxRecordThread);
}

TEST(Spe, ARecordThatTheBufferCutsIsDropped) {
  EXPECT_EQ(only_sample(SpeWriter().pc(4).end().pc(8).load()).pc, 4U);
}

SpeWriter random_records(size_t count, std::mt19937_64& random) {
  SpeWriter writer;
  for (size_t record = 0; record < count; ++record) {
    writer.pc(random() >> 16).latency(random());
    if (random() % 2 == 0) writer.load().data_address(random());
    if (random() % 2 == 0) {
      writer.end();
    } else {
      writer.timestamp(random());
    }
    if (random() % 4 == 0) writer.padding(random() % 100);
  }
  return writer;
}

std::vector<uint64_t> comparable_values(const Result& result) {
  std::vector<uint64_t> values{static_cast<uint64_t>(result.corrupt_records)};
  for (const Sample& sample : result.samples) {
    values.insert(values.end(), {sample.pc, sample.data_va, sample.time, sample.latency});
  }
  return values;
}

TEST(Spe, NoResultDependsOnPiecesOrChunksEvenWithDamage) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    SpeWriter writer = random_records(300, random);
    const int damaged_bytes = seed % 2 == 1 ? 60 : 0;
    for (int count = 0; count < damaged_bytes; ++count) {
      writer.bytes[random() % writer.bytes.size()] = static_cast<uint8_t>(random());
    }

    const Result whole = decode(writer);
    ASSERT_GE(whole.samples.size(), damaged_bytes > 0 ? 200U : 300U);
    for (const size_t piece_bytes : {16, 48, 1024}) {
      const Result cut = decode(writer, {.piece_bytes = piece_bytes, .chunk_bytes = 1 + random() % 200});
      ASSERT_EQ(comparable_values(cut), comparable_values(whole))
          << "seed " << seed << ", pieces of " << piece_bytes;
    }
  }
}

}  // namespace
}  // namespace sightline::test
