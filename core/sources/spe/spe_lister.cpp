#include "core/sources/spe/spe_lister.h"

#include "core/sources/spe/packets.h"
#include "core/sources/spe/traits.h"

namespace sightline {
namespace {

using std::to_string;

std::string describe_events(uint64_t events, uint32_t midr) {
  constexpr uint32_t kModelBits = 0xff00fff0, kNeoverseN1 = 0x4100d0c0;
  constexpr unsigned kLatePrefetch = 12;
  constexpr std::array<std::string_view, 26> kNames{"EXCEPTION-GEN",
                                                    "RETIRED",
                                                    "L1D-ACCESS",
                                                    "L1D-REFILL",
                                                    "TLB-ACCESS",
                                                    "TLB-REFILL",
                                                    "NOT-TAKEN",
                                                    "MISPRED",
                                                    "LLC-ACCESS",
                                                    "LLC-REFILL",
                                                    "REMOTE-ACCESS",
                                                    "ALIGNMENT",
                                                    "",
                                                    "",
                                                    "",
                                                    "",
                                                    "TXN",
                                                    "SVE-PARTIAL-PRED",
                                                    "SVE-EMPTY-PRED",
                                                    "L2D-ACCESS",
                                                    "L2D-MISS",
                                                    "HITM",
                                                    "LFB",
                                                    "SNOOPED",
                                                    "STREAMING-SVE",
                                                    "SMCU"};
  std::string named = "EV";
  std::string of_model;
  std::string unnamed;
  for (unsigned index = 0; index < 64; ++index) {
    if (!bit(events, index)) continue;
    if (index < kNames.size() && !kNames[index].empty()) {
      (named += ' ') += kNames[index];
    } else if (index == kLatePrefetch && (midr & kModelBits) == kNeoverseN1) {
      of_model = " LATE-PREFETCH";
    } else {
      unnamed += (unnamed.empty() ? " IMPDEF:" : ",") + to_string(index);
    }
  }
  return named + of_model + unnamed;
}

std::string describe_operation(uint32_t type) {
  using namespace trait;
  const uint32_t traits = traits_of_type(type);
  const auto has = [&](uint32_t trait) { return (traits & trait) != 0; };
  const auto word = [](bool is_so, const char* text) { return is_so ? std::string(" ") + text : ""; };
  const std::string length = " EVLEN " + to_string(32U << bits(type, 6, 4));

  if (has(kBranch)) {
    return "B" + word(has(kConditional), "COND") + word(has(kIndirect), "IND") + word(has(kGcs), "GCS") +
           word(has(kCall), "CR-BL") + word(has(kReturn), "CR-RET") +
           word(bits(type, 4, 3) == 3, "CR-NON-BL-RET");
  }
  if (has(kOther)) {
    const std::string fp = word(has(kFloat), "FP");
    if (has(kSve)) return "SVE-OTHER" + length + fp + word(has(kPredicated), "PRED");
    if (has(kSme))
      return "SME-OTHER ETS " + to_string(128U << (bits(type, 6, 4) << 1 | bits(type, 2, 2))) + fp;
    if (type >= 8) return "OP-TYPE " + hex(bits(type, 7, 0)) + " (" + to_string(type >> 8) + ")";
    return "OTHER" + word(has(kSimd), "ASE") + fp + (has(kConditional) ? " COND-SELECT" : " INSN-OTHER");
  }
  const std::string access = has(kStore) ? "ST" : "LD";
  if (has(kSve))
    return access + " SVE-SME-REG" + length + word(has(kPredicated), "PRED") + word(has(kGather), "SG");
  const uint32_t subclass = bits(type, 7, 1) << 1;
  return access + word(has(kAtomic), "AT") + word(has(kExclusive), "EXCL") +
         word(has(kAcquireRelease), "AR") + word(has(kSimd), "SIMD-FP") + word(subclass == 0x00, "GP-REG") +
         word(subclass == 0x10, "UNSPEC-REG") + word(subclass == 0x30, "NV-SYSREG") +
         word(has(kTag), "MTE-TAG") + word(subclass == 0x20, "MEMCPY") +
         word(bits(type, 7, 0) == 0x25, "MEMSET") + word(has(kGcs), "GCS") +
         word(has(kGcs) && bit(type, 2), "COMM");
}

/// `header` is the second byte of an extended one.
std::string describe_unknown_index(uint8_t header, uint32_t high_index, uint64_t payload) {
  const std::string index = " (" + to_string(high_index << 3 | bits(header, 2, 0)) + ")";
  switch (kSpePackets[header & 0xf8].field) {
    case kPc:
      return "ADDR " + hex(payload, 16) + index;
    case kLatency:
      return "LAT " + to_string(payload);
    default:
      return "UNKNOWN " + hex(payload);
  }
}

std::string describe(const SpeRecord& record, SpeField field, uint32_t midr) {
  constexpr std::array kAddressNames{"PC  ", "TGT ", "VA  ", "PA  ", "PBT "};
  constexpr std::array kCounterNames{" TOT", " ISSUE", " XLAT"};
  const uint64_t value = record.fields[field];
  const auto address = [&] { return kAddressNames.at(field) + hex(value << 8 >> 8, 16); };
  const auto part = [&](unsigned high, unsigned low) { return to_string(bits(value, high, low)); };
  switch (field) {
    case kPc:
    case kTarget:
    case kPreviousTarget:
      return address() + " el" + part(62, 61) + " ns=" + part(63, 63);
    case kDataVirtual:
      return kAddressNames[field] + hex(value, 16);
    case kDataPhysical:
      return address() + " ns=" + part(63, 63) + " ch=" + part(62, 62) +
             " pat=" + hex(bits(value, 59, 56)).substr(2);
    case kLatency:
    case kIssueLatency:
    case kTranslationLatency:
      return "LAT " + to_string(value) + kCounterNames.at(field - kLatency);
    case kContextEl1:
    case kContextEl2:
      return "CONTEXT " + hex(value) + (field == kContextEl1 ? " el1" : " el2");
    case kOperation:
      return describe_operation(bits(value, 9, 0));
    case kEvents:
      return describe_events(value, midr);
    case kDataSource:
      return "DATA-SOURCE " + to_string(value);
    case kTicks:
      return "TS " + to_string(value);
    default:
      return "Bad packet";
  }
}

class SpeLister final : public PacketLister {
 public:
  SpeLister(const Span& span, uint32_t midr, PacketFilter filter)
      : PacketLister(std::move(filter)), span_(span), midr_(midr), guesses_(span.skip == Span::kGuess) {}

 private:
  double list(ByteView bytes, bool is_last) override {
    constexpr size_t kWindow = 4096;
    buffer_.append(bytes);
    ByteView rest(buffer_.data(), buffer_.size());
    while (!rest.empty() && (is_last || rest.size() >= (guesses_ ? kWindow : 2 * kFoldedBytes))) {
      if (guesses_ && rest[0] != 0) {
        guesses_ = false;
        unsynced_ = guess_record_start(rest.first(std::min(rest.size(), kWindow))).value_or(0);
      }
      const size_t size = list_packet(rest);
      rest = rest.subspan(size);
      consumed_ += size;
    }
    buffer_.drop_front(buffer_.size() - rest.size());
    return offset();
  }

  double offset() const { return span_.offset + static_cast<double>(consumed_); }

  size_t add_plain(PacketClass kind, ByteView bytes, const char* meaning) {
    PacketRow row{.offset = offset(), .kind = kind, .cpu = span_.cpu};
    row.append(bytes);
    add(row, [&] { return meaning; });
    return bytes.size();
  }

  size_t list_packet(ByteView rest) {
    using enum PacketClass;
    const ByteView line = rest.first(std::min(rest.size(), kFoldedBytes));
    if (unsynced_ != 0) {
      const size_t size = std::min(unsynced_, line.size());
      unsynced_ -= size;
      return add_plain(kUnsynced, rest.first(size), "Before the first whole record");
    }
    SpePacket packet = kSpePackets[rest[0]];
    if (packet.role == SpePacket::kPadding)
      return add_plain(kPadding,
                       {line.data(), SpeParser::skip_padding(line.data(), line.data() + line.size())}, "PAD");
    if (packet.role == SpePacket::kEnd) return add_plain(kEnd, rest.first(1), "END");
    const size_t extra = packet.role == SpePacket::kExtended ? 1 : 0;
    if (extra != 0) packet = describe_extended(rest.data(), static_cast<uint64_t>(span_.origin) + consumed_);
    if (packet.size > rest.size()) return add_plain(kInvalid, rest, "Cut short");
    if (extra != 0 && rest[1] == 0) return add_plain(kPadding, rest.first(packet.size), "PAD");

    const uint64_t payload = (load<uint64_t>(rest.data() + 1 + extra) & packet.mask) | packet.constant;
    add_field(packet.field, payload, rest.first(packet.size), extra);
    return packet.size;
  }

  void add_field(SpeField field, uint64_t payload, ByteView bytes, size_t extra) {
    using Class = PacketClass;
    constexpr std::array<Class, kSpeFieldCount> kClasses{
        Class::kPc,         Class::kTarget,    Class::kDataAddress, Class::kPhysicalAddress,
        Class::kTarget,     Class::kLatency,   Class::kLatency,     Class::kLatency,
        Class::kContext,    Class::kContext,   Class::kOperation,   Class::kEvents,
        Class::kDataSource, Class::kTimestamp, Class::kOther,       Class::kInvalid};
    SpeRecord record{.present = 1U << field};
    record.fields[field] = payload;
    PacketRow row{.offset = offset(), .kind = kClasses[field], .cpu = span_.cpu};
    row.append(bytes);
    if (field <= kPreviousTarget) {
      row.set_address(field == kDataVirtual    ? record.data_address()
                      : field == kDataPhysical ? record.physical_address()
                                               : record.instruction_address(field));
    }
    add(row, [&] {
      return field == kUnknownIndex
                 ? describe_unknown_index(bytes[extra], extra != 0 ? bits(bytes[0], 1, 0) : 0, payload)
                 : describe(record, field, midr_);
    });
  }

  Span span_;
  uint32_t midr_;
  bool guesses_;
  size_t unsynced_ = 0;
  StreamBuffer buffer_;
  uint64_t consumed_ = 0;
};

}  // namespace

std::unique_ptr<PacketLister> make_spe_lister(const Span& span, uint32_t midr, PacketFilter filter) {
  return std::make_unique<SpeLister>(span, midr, std::move(filter));
}

}  // namespace sightline
