#include <gtest/gtest.h>

#include <random>

#include "core/sources/spe/spe_piece.h"

namespace sightline::test {
namespace {

constexpr uint32_t kNeoverseN1 = 0x413fd0c1, kAmpereOne = 0xc00fac40, kHip12 = 0x480fd060,
                   kUnlisted = 0xc00fac30;
constexpr uint64_t kNonSecure = uint64_t{1} << 63;

class Records {
 public:
  Records& packet(const Bytes& header, uint64_t payload = 0, unsigned size = 0) {
    bytes.insert(bytes.end(), header.begin(), header.end());
    for (unsigned n = 0; n < size; ++n) bytes.push_back(static_cast<uint8_t>(payload >> 8 * n));
    return *this;
  }
  Records& pc(uint64_t address, uint64_t level = 0) {
    return packet({0xb0}, kNonSecure | level << 61 | address, 8);
  }
  Records& load() { return packet({0x49}, 0, 1); }
  Records& store() { return packet({0x49}, 1, 1); }
  Records& end() { return packet({0x01}); }

  Bytes bytes;
};

struct Result {
  std::vector<Sample> samples;
  double corrupt = 0;
};

/// Decodes as the engine does: each piece guesses where a record starts, and tries again if that was wrong.
Result decode(ByteView bytes, uint32_t midr = kNeoverseN1, size_t piece_bytes = 1U << 30,
              size_t chunk_bytes = 1U << 30) {
  const SpeSystem system({{0, midr}}, {{0, 100, 41}, {0, 200, 42}});
  AddressSpaces spaces({{}}, {}, {});
  Images images(3);
  Result result;
  double true_skip = 0;
  for (size_t origin = 0; origin < bytes.size(); origin += piece_bytes) {
    for (const int32_t skip : {origin == 0 ? 0 : Span::kGuess, static_cast<int32_t>(true_skip)}) {
      SpePiece piece(SpeAnalyses(system, {}, spaces, spaces, images, {.samples = true}));
      piece.begin_span({static_cast<double>(std::min(piece_bytes, bytes.size() - origin)),
                        static_cast<double>(origin), 0, 40, 0, Span::kRaw, skip});
      for (size_t at = origin; at < bytes.size(); at += chunk_bytes) {
        if (!piece.feed(bytes.subspan(at, std::min(chunk_bytes, bytes.size() - at)))) break;
      }
      piece.end_span();
      const SpanEdges edges = piece.edges().front();
      if (true_skip < edges.min_skip || true_skip > edges.max_skip) continue;
      true_skip = edges.next_skip;
      std::ranges::copy(piece.analyses().samples(), std::back_inserter(result.samples));
      for (const Gap& gap : piece.gaps().rows()) result.corrupt += gap.count;
      break;
    }
  }
  return result;
}

Sample only(const Records& records, uint32_t midr = kNeoverseN1) {
  const Result result = decode(records.bytes, midr);
  EXPECT_EQ(result.samples.size(), 1U);
  return result.samples.at(0);
}

// More layouts than are learnt, some too long for that, and payloads that look like headers.
TEST(Spe, RecordsOfManyLayoutsKeepTheirOwnFields) {
  using Fields = std::tuple<uint64_t, uint64_t, uint16_t, uint64_t, Operation>;
  for (const unsigned kinds : {3U, 16U, 64U}) {
    std::mt19937_64 random(kinds);
    Records records;
    std::vector<Fields> expected;
    while (expected.size() < 3000) {
      const uint64_t kind = random() % kinds;
      const uint64_t pc = random() >> 9;
      const uint64_t address = bit(kind, 1) ? 0x49b2'9871'0100 + random() % 4 : 0;
      const auto latency = static_cast<uint16_t>(bit(kind, 2) ? random() : 0);
      const uint64_t events = random() & (bit(kind, 3) ? 0xffffffff : 0xffff);
      records.pc(pc).packet({static_cast<uint8_t>(bit(kind, 0) ? 0x49 : 0x4a)}, 0, 1);
      records.packet({static_cast<uint8_t>(bit(kind, 3) ? 0x62 : 0x52)}, events, bit(kind, 3) ? 4 : 2);
      records.packet(Bytes(kind / 16 * 40));
      if (bit(kind, 1)) records.packet({0xb2}, address, 8);
      if (bit(kind, 2)) records.packet({0x98}, latency, 2);
      records.end().packet(Bytes(random() % 3));
      expected.emplace_back(pc, address, latency, events,
                            bit(kind, 0) ? Operation::kLoad : Operation::kBranch);
    }
    for (const size_t chunk_bytes : {size_t{1} << 30, size_t{1031}, size_t{7}}) {
      std::vector<Fields> got;
      for (const Sample& each : decode(records.bytes, kNeoverseN1, 1U << 30, chunk_bytes).samples)
        got.emplace_back(each.pc, each.data_va, each.latency, each.events, each.operation);
      EXPECT_TRUE(got == expected) << kinds << " kinds, in chunks of " << chunk_bytes;
    }
  }
}

TEST(Spe, KernelAndHypervisorAddressesGetTheirTopByte) {
  EXPECT_EQ(only(Records().pc(0x400000).end()).pc, 0x400000U);
  EXPECT_EQ(only(Records().pc(0xff800008001000, 1).end()).pc, 0xffff800008001000U);
  EXPECT_EQ(only(Records().pc(0xff800008001000, 2).end()).exception_level, 2);
  EXPECT_EQ(only(Records().packet({0xb0}, uint64_t{1} << 61 | 0x1000, 8).end()).pc, 0x1000U) << "secure EL1";
}

TEST(Spe, ADataAddressLosesItsTag) {
  const Sample user = only(Records()
                               .pc(4)
                               .load()
                               .packet({0xb2}, 0x0b00'aaaa'0000'1000, 8)
                               .packet({0xb3}, 0xc700'0000'8000'1000, 8)
                               .end());
  EXPECT_EQ(std::tuple(user.data_va, user.virtual_top, user.data_pa, user.physical_top),
            std::tuple(0xaaaa00001000U, 0x0b, 0x80001000U, 0xc7));
  EXPECT_EQ(only(Records().pc(4).load().packet({0xb2}, 0xf3ff'0000'1234'0000, 8).end()).data_va,
            0xffff000012340000U);
}

TEST(Spe, ExtendedHeadersAreReadAndUnknownIndexesSkipped) {
  const Sample sample = only(Records()
                                 .pc(4)
                                 .packet({0x20, 0x98}, 77, 2)
                                 .packet({0x21, 0x98}, 5, 2)
                                 .packet({0x9e}, 6, 2)
                                 .packet({0xb7}, 1, 8)
                                 .load()
                                 .end());
  EXPECT_EQ(std::tuple(sample.pc, sample.latency, sample.operation), std::tuple(4U, 77, Operation::kLoad));
}

TEST(Spe, EventsHaveOneToEightBytes) {
  for (const auto& [header, size] :
       {std::pair<uint8_t, unsigned>{0x42, 1}, {0x52, 2}, {0x62, 4}, {0x72, 8}}) {
    const uint64_t events = uint64_t{1} << (8 * size - 1) | 2;
    EXPECT_EQ(only(Records().pc(4).packet({header}, events, size).end()).events, events);
  }
}

TEST(Spe, ADataSourceMeansWhatTheModelSaysAndNothingForAStore) {
  const auto level = [](Records records, uint32_t midr) {
    return only(records.packet({0x43}, 8, 1).packet({0x52}, 0x30e, 2).end(), midr).level;
  };
  EXPECT_EQ(level(Records().pc(4).load(), kNeoverseN1), MemoryLevel::kL2);
  EXPECT_EQ(level(Records().pc(4).load(), kAmpereOne), MemoryLevel::kL1);
  EXPECT_EQ(level(Records().pc(4).load(), kHip12), MemoryLevel::kDram);
  EXPECT_EQ(level(Records().pc(4).load(), kUnlisted), MemoryLevel::kDram) << "by the last-level miss";
  EXPECT_EQ(level(Records().pc(4).store(), kNeoverseN1), MemoryLevel::kUnknown);
}

TEST(Spe, TheThreadComesFromTheContextElseTheSwitchesElseTheBuffer) {
  EXPECT_EQ(only(Records().pc(4).packet({0x64}, 99, 4).packet({0x71}, 150, 8)).tid, 99);
  EXPECT_EQ(only(Records().pc(4).packet({0x71}, 199, 8)).tid, 41);
  EXPECT_EQ(only(Records().pc(4).packet({0x71}, 200, 8)).tid, 42);
  EXPECT_EQ(only(Records().pc(4).end()).tid, 40);
}

TEST(Spe, ARecordThatTheBufferCutsIsDropped) { EXPECT_EQ(only(Records().pc(4).end().pc(8).load()).pc, 4U); }

TEST(Spe, NoResultDependsOnPiecesOrChunksEvenWithDamage) {
  for (uint32_t seed = 0; seed < 60; ++seed) {
    std::mt19937_64 random(seed);
    Records records;
    for (int n = 0; n < 300; ++n) {
      records.pc(random() >> 16).packet({0x98}, random(), 2);
      if (random() % 2 == 0) records.load().packet({0xb2}, random(), 8);
      random() % 2 == 0 ? records.end() : records.packet({0x71}, random(), 8);
      records.bytes.resize(records.bytes.size() + (random() % 4 == 0 ? random() % 100 : 0));
    }
    const bool is_damaged = seed % 2 == 1;
    for (int n = 0; is_damaged && n < 60; ++n)
      records.bytes[random() % records.bytes.size()] = static_cast<uint8_t>(random());

    const auto digest = [](const Result& result) {
      std::vector<uint64_t> values{static_cast<uint64_t>(result.corrupt)};
      for (const Sample& sample : result.samples)
        values.insert(values.end(), {sample.pc, sample.data_va, sample.time, sample.latency});
      return values;
    };
    const Result whole = decode(records.bytes);
    ASSERT_GE(whole.samples.size(), is_damaged ? 200U : 300U);
    for (const size_t piece_bytes : {16, 48, 1024}) {
      ASSERT_EQ(digest(decode(records.bytes, kNeoverseN1, piece_bytes, 1 + random() % 200)), digest(whole))
          << "seed " << seed << ", pieces of " << piece_bytes;
    }
  }
}

}  // namespace
}  // namespace sightline::test
