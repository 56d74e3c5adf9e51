// The encodings of the packet headers and the operation subclasses of Arm's Statistical Profiling Extension
// (SPE), as in the Arm ARM (DDI 0487), "Statistical Profiling Extension Sample Record Specification". perf
// has the headers as SPE_HEADER0_* in util/arm-spe-decoder/arm-spe-pkt-decoder.h. The parser and the packet
// list match bytes against these patterns. An Operation Type packet has a class in its header (other, load or
// store, or branch), and its payload byte is the subclass.

#pragma once

#include <cstdint>
#include <string_view>

namespace sightline::spe {

/// A pattern for one byte, written from bit 7 down to bit 0. A letter stands for a bit of a field, and
/// matches both 0 and 1.
class BytePattern {
 public:
  explicit constexpr BytePattern(std::string_view pattern) {
    for (const char symbol : pattern) {
      mask_ = mask_ << 1 | (symbol == '0' || symbol == '1' ? 1 : 0);
      value_ = value_ << 1 | (symbol == '1' ? 1 : 0);
    }
  }

  constexpr bool matches(uint8_t byte) const { return (byte & mask_) == value_; }

 private:
  uint32_t mask_ = 0, value_ = 0;
};

// These are the packet headers. The letters ss give the payload's size, which is 2^ss bytes. The letter i is
// a bit of the INDEX, which says which address, counter or context the packet holds, and c is a bit of the
// CLASS.
constexpr uint8_t kPaddingByte = 0x00;
constexpr BytePattern kEndPacket{"00000001"};
constexpr BytePattern kTimestampPacket{"01110001"};
constexpr BytePattern kEventsPacket{"01ss0010"};
constexpr BytePattern kDataSourcePacket{"01ss0011"};
constexpr BytePattern kContextPacket{"011001ii"};
constexpr BytePattern kOperationTypePacket{"010010cc"};
constexpr BytePattern kAddressPacket{"10110iii"};
constexpr BytePattern kCounterPacket{"10011iii"};
/// The first of two header bytes. It has the high bits of the INDEX, and the second byte is encoded like a
/// one-byte header.
constexpr BytePattern kExtendedHeader{"001000ii"};
/// As the second byte of an extended header, this makes an Alignment packet, which pads to a power of two.
constexpr uint8_t kAlignmentByte = 0x00;
/// A packet with such a header has no payload.
constexpr BytePattern kHeaderOnlyPacket{"00xxxxxx"};

// In the subclasses, the letter v is the vector length (EVL) or tile size (ETS), p predicated, f floating
// point, and w a store rather than a load.

// These are the subclasses of the class "other". Here, a is Advanced SIMD and c conditional.
constexpr BytePattern kOtherOperation{"00000afc"};
constexpr BytePattern kSveOperation{"0vvv1pf0"};
constexpr BytePattern kSmeOperation{"1vvv1vf0"};

// These are the subclasses of loads and stores.
constexpr BytePattern kGeneralRegisterAccess{"0000000w"};
constexpr BytePattern kSimdFpAccess{"0000010w"};
/// Here, r is acquire or release, e exclusive and a atomic.
constexpr BytePattern kExtendedAccess{"000rea1w"};
/// Here, g is a gather or a scatter.
constexpr BytePattern kSveAccess{"gvvv1p0w"};
constexpr BytePattern kUnspecifiedRegisterAccess{"0001000w"};
/// An access to an allocation tag of the Memory Tagging Extension.
constexpr BytePattern kTagAccess{"0001010w"};
constexpr BytePattern kMemoryCopyOrSet{"00100x0w"};
constexpr BytePattern kMemoryCopy{"0010000w"};
constexpr BytePattern kMemorySet{"00100101"};
/// A system register access that nested virtualization has turned into a memory access.
constexpr BytePattern kNvSystemRegisterAccess{"0011000w"};
/// An access to the Guarded Control Stack. Here, c is the manual's COMM bit.
constexpr BytePattern kGcsAccess{"01000c0w"};

// These are the subclasses of branches. Here, g is a Guarded Control Stack access, i indirect and c
// conditional.
constexpr BytePattern kCallBranch{"xxx01gic"};
constexpr BytePattern kReturnBranch{"xxx10gic"};
constexpr BytePattern kNeitherCallNorReturnBranch{"xxx11gic"};

}  // namespace sightline::spe
