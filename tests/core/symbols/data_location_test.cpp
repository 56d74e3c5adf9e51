// Checks that a data address is traced back to its binary and its variable.

#include "core/symbols/data_location.h"

#include <gtest/gtest.h>

namespace sightline::test {
namespace {

TEST(DataLocation, FindsAVariableOfAKernelInTheLowerHalfOfTheAddresses) {
  constexpr ImageId kLinux = 10;
  constexpr uint64_t kText = 0xc000'0000, kData = kText + 0x2000;
  AddressSpaces spaces(std::vector<AddressSpaceOrigin>(1), /*tasks=*/{},
                       {{.space = kKernelSpace, .start = kText, .end = kText + 0x1000, .image = kLinux}});
  Image kernel;
  kernel.segments = {{.offset = 0, .address = kText, .size = 0x1000, .executable = 1},
                     {.offset = 0x2000, .address = kData, .size = 0x1000}};
  kernel.objects = {{.address = kData, .size = 8}};
  Images images(kLinux + 1);
  images.describe(kLinux, std::move(kernel));

  const ThreadView view = spaces.view(/*tid=*/5, /*time=*/1);
  const DataLocation location = locate_data(view, view, images, kData + 4);
  EXPECT_EQ(location.image, kLinux);
  EXPECT_EQ(location.object, 0U);
}

}  // namespace
}  // namespace sightline::test
