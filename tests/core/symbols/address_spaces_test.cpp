// Checks which image, or mapped binary, a thread sees at an address as its process forks, execs and maps
// files.

#include "core/symbols/address_spaces.h"

#include <gtest/gtest.h>

namespace sightline::test {
namespace {

constexpr ImageId kShell = 10;
constexpr ImageId kProgram = 11;
constexpr ImageId kPlugin = 12;
constexpr ImageId kLinux = 13;

constexpr int32_t kTid = 5;
constexpr int32_t kChildTid = 6;

constexpr SpaceId kFirstSpace = 1;
constexpr SpaceId kSecondSpace = 2;

TEST(AddressSpaces, AnExecPutsOtherCodeAtTheSameAddress) {
  AddressSpaces spaces(
      std::vector<AddressSpaceOrigin>(3),
      {{.tid = kTid, .from = 10, .pid = kTid, .space = kFirstSpace},
       {.tid = kTid, .from = 100, .pid = kTid, .space = kSecondSpace}},
      {{.space = kFirstSpace, .time = 11, .start = 0x1000, .end = 0x2000, .image = kShell},
       {.space = kSecondSpace, .time = 101, .start = 0x1000, .end = 0x2000, .image = kProgram}});

  EXPECT_EQ(spaces.view(kTid, 1).mapping_at(0x1000).image, kShell) << "before the first record";
  EXPECT_EQ(spaces.view(kTid, 99).mapping_at(0x1000).image, kShell);
  EXPECT_EQ(spaces.view(kTid, 100).mapping_at(0x1000).image, kProgram);
  EXPECT_EQ(spaces.view(kTid, 50).valid.until, 100U);
}

TEST(AddressSpaces, AChildHasWhatItsParentHadWhenItForked) {
  AddressSpaces spaces(
      {{}, {}, {.parent = kFirstSpace, .forked = 50}},
      {{.tid = kTid, .from = 0, .pid = kTid, .space = kFirstSpace},
       {.tid = kChildTid, .from = 50, .pid = kChildTid, .space = kSecondSpace}},
      {{.space = kFirstSpace, .time = 10, .start = 0x1000, .end = 0x2000, .image = kShell},
       {.space = kFirstSpace, .time = 60, .start = 0x5000, .end = 0x6000, .image = kPlugin}});

  const ThreadView child = spaces.view(kChildTid, 70);
  EXPECT_EQ(child.mapping_at(0x1000).image, kShell);
  EXPECT_EQ(child.mapping_at(0x5000).image, kUnknownImage);
  const ThreadView parent = spaces.view(kTid, 70);
  EXPECT_EQ(parent.mapping_at(0x5000).image, kPlugin);
}

TEST(AddressSpaces, JitCodeLiesOverTheRecordsAndIsInheritedAsItWasAtTheFork) {
  AddressSpaces spaces(
      {{}, {}, {.parent = kFirstSpace, .forked = 50}},
      {{.tid = kTid, .from = 0, .pid = kTid, .space = kFirstSpace},
       {.tid = kChildTid, .from = 50, .pid = kChildTid, .space = kSecondSpace}},
      {{.space = kFirstSpace, .time = 30, .start = 0x1000, .end = 0x4000, .image = kProgram},
       {.space = kFirstSpace, .time = 20, .start = 0x2000, .end = 0x2100, .image = kShell, .is_jit = 1},
       {.space = kFirstSpace, .time = 60, .start = 0x2000, .end = 0x2040, .image = kPlugin, .is_jit = 1}});

  EXPECT_EQ(spaces.view(kTid, 19).mapping_at(0x2000).image, kProgram);
  const ThreadView early = spaces.view(kTid, 40);
  const ThreadView late = spaces.view(kTid, 60);
  EXPECT_EQ(early.valid.until, 60U);
  EXPECT_NE(early.user, late.user);
  EXPECT_EQ(early.mapping_at(0x2000).image, kShell);
  EXPECT_EQ(late.mapping_at(0x2000).image, kPlugin);
  EXPECT_EQ(late.mapping_at(0x2040).offset, 0x40U);
  EXPECT_EQ(late.mapping_at(0x1000).size, 0x1000U) << "the recorded mapping ends at the JIT code";
  EXPECT_EQ(late.mapping_at(0x3000).offset, 0x1100U);
  EXPECT_EQ(spaces.view(kChildTid, 70).mapping_at(0x2000).image, kShell);
}

TEST(AddressSpaces, AMappingReplacesOnlyWhatItCovers) {
  AddressSpaces spaces(
      std::vector<AddressSpaceOrigin>(2), {{.tid = kTid, .from = 0, .pid = kTid, .space = kFirstSpace}},
      {{.space = kFirstSpace, .time = 10, .start = 0x1000, .end = 0x4000, .image = kProgram},
       {.space = kFirstSpace, .time = 60, .start = 0x2000, .end = 0x3000, .image = kPlugin}});

  EXPECT_EQ(spaces.view(kTid, 59).mapping_at(0x2000).image, kProgram);
  EXPECT_EQ(spaces.view(kTid, 60).mapping_at(0x2000).image, kPlugin);
  const Mapping rest = spaces.view(kTid, 60).mapping_at(0x3000);
  EXPECT_EQ(rest.image, kProgram);
  EXPECT_EQ(rest.start, 0x3000U);
  EXPECT_EQ(rest.offset, 0x2000U);
}

TEST(AddressSpaces, AnUnknownThreadStillSeesTheKernel) {
  constexpr uint64_t kStart = 0xffff'8000'0000'0000;
  constexpr uint64_t kEnd = kStart + 0x1000;
  AddressSpaces spaces(std::vector<AddressSpaceOrigin>(1), /*tasks=*/{},
                       {{.space = kKernelSpace, .start = kStart, .end = kEnd, .image = kLinux}});

  const ThreadView view = spaces.view(kTid, 1);
  EXPECT_EQ(view.mapping_at(kStart).image, kLinux);
  EXPECT_EQ(view.mapping_at(kEnd).image, kKernelImage) << "the placeholder for unmapped kernel addresses";
  EXPECT_EQ(view.mapping_at(0x1000).image, kUnknownImage);
}

}  // namespace
}  // namespace sightline::test
