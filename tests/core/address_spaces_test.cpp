#include "core/symbols/address_spaces.h"

#include <gtest/gtest.h>

namespace sightline::test {
namespace {

constexpr ImageId kShell = 10, kProgram = 11, kPlugin = 12, kLinux = 13;

ImageId image_at(AddressSpaces& spaces, int32_t tid, Time time, uint64_t address) {
  return spaces.view(tid, time).mapping_at(address).image;
}

TEST(AddressSpaces, AnExecPutsOtherCodeAtTheSameAddress) {
  AddressSpaces spaces({{}, {}, {}}, {{5, 10, 5, 1}, {5, 100, 5, 2}},
                       {{1, 11, 0x1000, 0x2000, 0, kShell}, {2, 101, 0x1000, 0x2000, 0, kProgram}});
  EXPECT_EQ(image_at(spaces, 5, 1, 0x1000), kShell);
  EXPECT_EQ(image_at(spaces, 5, 99, 0x1000), kShell);
  EXPECT_EQ(image_at(spaces, 5, 100, 0x1000), kProgram);
  EXPECT_EQ(spaces.view(5, 50).valid.until, 100U);
}

TEST(AddressSpaces, AChildHasWhatItsParentHadWhenItForked) {
  AddressSpaces spaces({{}, {}, {1, 50}}, {{5, 0, 5, 1}, {6, 50, 6, 2}},
                       {{1, 10, 0x1000, 0x2000, 0, kShell}, {1, 60, 0x5000, 0x6000, 0, kPlugin}});
  EXPECT_EQ(image_at(spaces, 6, 70, 0x1000), kShell);
  EXPECT_EQ(image_at(spaces, 6, 70, 0x5000), kUnknownImage);
  EXPECT_EQ(image_at(spaces, 5, 70, 0x5000), kPlugin);
}

TEST(AddressSpaces, AMappingReplacesOnlyWhatItCovers) {
  AddressSpaces spaces({{}, {}}, {{5, 0, 5, 1}},
                       {{1, 10, 0x1000, 0x4000, 0, kProgram}, {1, 60, 0x2000, 0x3000, 0, kPlugin}});
  EXPECT_EQ(image_at(spaces, 5, 59, 0x2000), kProgram);
  EXPECT_EQ(image_at(spaces, 5, 60, 0x2000), kPlugin);
  const Mapping rest = spaces.view(5, 60).mapping_at(0x3000);
  EXPECT_EQ(std::tuple(rest.image, rest.start, rest.offset), std::tuple(kProgram, 0x3000U, 0x2000U));
}

TEST(AddressSpaces, AnUnknownThreadStillSeesTheKernel) {
  constexpr uint64_t kText = 0xffff'8000'0000'0000;
  AddressSpaces spaces({{}}, {}, {{kKernelSpace, 0, kText, kText + 0x1000, 0, kLinux}});
  EXPECT_EQ(image_at(spaces, 9, 1, kText), kLinux);
  EXPECT_EQ(image_at(spaces, 9, 1, kText + 0x1000), kKernelImage);
  EXPECT_EQ(image_at(spaces, 9, 1, 0x1000), kUnknownImage);
}

}  // namespace
}  // namespace sightline::test
