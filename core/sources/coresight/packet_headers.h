// The header (first) bytes of the instruction trace packets of ETMv4 (Arm IHI 0064, "Descriptions of Trace
// Protocols") and of ETE (the Arm ARM, DDI 0487), under the specifications' names. OpenCSD lists the same
// values in trc_pkt_types_etmv4.h. PacketSyntax (packets.h) builds its decoding table from them.

#pragma once

#include <cstdint>

namespace sightline::etm {

/// The header bytes of one type of packet, from `first` to `last` inclusive.
struct Headers {
  uint8_t first, last;

  constexpr bool matches(uint8_t header) const { return header >= first && header <= last; }
};

/// The second byte tells which extension it is: an A-Sync, a Discard or an Overflow.
constexpr Headers kExtension{0x00, 0x00};
constexpr uint8_t kDiscardPayload = 0x03, kOverflowPayload = 0x05;
/// An A-Sync (alignment synchronization) packet, or sync for short, is eleven zeros and then this byte.
constexpr uint8_t kSyncLastByte = 0x80;
constexpr unsigned kSyncSize = 12;

constexpr Headers kTraceInfo{0x01, 0x01};
constexpr Headers kTimestamp{0x02, 0x02};
constexpr Headers kTimestampWithCycleCount{0x03, 0x03};
constexpr Headers kTraceOn{0x04, 0x04};
constexpr Headers kException{0x06, 0x06};
constexpr Headers kExceptionReturn{0x07, 0x07};
constexpr Headers kInstrumentation{0x09, 0x09};
constexpr Headers kTransactionStartOrCommit{0x0a, 0x0b};
constexpr Headers kCycleCountFormat2{0x0c, 0x0d};
constexpr Headers kCycleCountFormat1{0x0e, 0x0f};
constexpr Headers kCycleCountFormat3{0x10, 0x1f};
constexpr Headers kCommitOrCancelFormat1{0x2d, 0x2f};
constexpr Headers kMispredictOrCancelFormat2Or3{0x30, 0x3f};
constexpr Headers kIgnore{0x70, 0x70};
constexpr Headers kEvent{0x71, 0x7f};
constexpr Headers kContextUnchanged{0x80, 0x80};
constexpr Headers kContext{0x81, 0x81};
constexpr Headers kTimestampMarker{0x88, 0x88};

// An exact match repeats one of the three most recent addresses, and has a header for each. Every other
// address packet has two headers: `first` for A64 or A32 code, and `last` for T32 (Thumb) code. A source
// address is the address of a taken branch, and the others say where execution goes on.
constexpr Headers kAddressWithContext32{0x82, 0x83};
constexpr Headers kAddressWithContext64{0x85, 0x86};
constexpr Headers kExactMatchAddress{0x90, 0x92};
constexpr Headers kShortAddress{0x95, 0x96};
constexpr Headers kLongAddress32{0x9a, 0x9b};
constexpr Headers kLongAddress64{0x9d, 0x9e};
constexpr Headers kExactMatchSourceAddress{0xb0, 0xb2};
constexpr Headers kShortSourceAddress{0xb4, 0xb5};
constexpr Headers kLongSourceAddress32{0xb6, 0xb7};
constexpr Headers kLongSourceAddress64{0xb8, 0xb9};

// A Q packet says that instructions ran without saying which. All but the last kind end with their number.
constexpr Headers kQWithExactMatchAddress{0xa0, 0xa2};
constexpr Headers kQWithShortAddress{0xa5, 0xa6};
constexpr Headers kQWithLongAddress32{0xaa, 0xab};
constexpr Headers kQWithCountOnly{0xac, 0xac};
constexpr Headers kQWithoutCount{0xaf, 0xaf};

// An atom is the outcome of one branch: E if it was taken, N if not. An atom packet is only a header.
constexpr Headers kAtom{0xc0, 0xff};
/// Formats 1, 2 and 3 have one, two and three atoms, which are the low bits of the header.
constexpr Headers kAtomFormat1{0xf6, 0xf7}, kAtomFormat2{0xd8, 0xdb}, kAtomFormat3{0xf8, 0xff};
/// Format 4 has four atoms and format 5 has five, each in one of four fixed patterns. The header of the
/// pattern NEEEE does not adjoin the others.
constexpr Headers kAtomFormat4{0xdc, 0xdf}, kAtomFormat5{0xd5, 0xd7}, kAtomFormat5Neeee{0xf5, 0xf5};
/// Format 6 is a run of 3 to 23 E atoms, and then one more atom.
constexpr Headers kAtomFormat6EndingInE{0xc0, 0xd4}, kAtomFormat6EndingInN{0xe0, 0xf4};

/// We hold a packet's atoms in an integer: the oldest is bit 0, E is 1, and a set bit above the newest marks
/// the end. So E and then N is 0b101. This value remains when all atoms have been shifted out.
constexpr uint32_t kNoAtomsLeft = 1;

/// Values of the TYPE field of an Exception packet. A call is SVC, HVC or SMC.
constexpr uint32_t kPeResetException = 0x00, kCallException = 0x02, kIrqException = 0x0e,
                   kFiqException = 0x0f, kTransactionFailureException = 0x18;

}  // namespace sightline::etm
