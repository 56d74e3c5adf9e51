// Describes single packets of Arm's Statistical Profiling Extension (SPE) for the packet list. The words and
// their order are those of `perf report -D`, so that the two can be compared line by line.
//
// `midr` is the CPU's Main ID Register, which tells its model. Traits are bits that describe an operation,
// such as load or atomic. `bits(x, high, low)` is the field x[high:low].

#include "core/sources/spe/packet_text.h"

#include "core/arch/traits.h"
#include "core/base/packet_list.h"

namespace sightline {
namespace {

using std::to_string;

/// The index is the bit of the Events packet. Bits 12 to 15 are implementation defined.
constexpr std::array<std::string_view, 26> kEventNames{"EXCEPTION-GEN",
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

std::string describe_events(uint64_t events, uint32_t midr) {
  constexpr uint32_t kImplementerAndPartMask = 0xff00fff0, kNeoverseN1 = 0x4100d0c0;
  constexpr unsigned kNeoverseN1LatePrefetch = 12;
  std::string architected = "EV";
  std::string model_specific;
  std::string unnamed;
  for (unsigned index = 0; index < 64; ++index) {
    if (!bit(events, index)) continue;
    if (index < kEventNames.size() && !kEventNames[index].empty()) {
      architected += ' ';
      architected += kEventNames[index];
    } else if (index == kNeoverseN1LatePrefetch && (midr & kImplementerAndPartMask) == kNeoverseN1) {
      model_specific = " LATE-PREFETCH";
    } else {
      unnamed += (unnamed.empty() ? " IMPDEF:" : ",") + to_string(index);
    }
  }
  return architected + model_specific + unnamed;
}

/// Builds the description of an Operation Type packet, word by word.
class OperationText {
 public:
  /// `type` is a record's field kOperation: the class of the packet's header in bits 9:8, and the payload, or
  /// subclass, in bits 7:0.
  explicit OperationText(uint32_t type)
      : class_(type >> spe_class::kShift),
        subclass_(static_cast<uint8_t>(type)),
        traits_(operation_type_traits(type)) {
    if (has(trait::kBranch)) {
      describe_branch();
    } else if (has(trait::kOther)) {
      describe_other();
    } else {
      describe_access();
    }
  }

  const std::string& text() const { return text_; }

 private:
  bool has(uint32_t trait) const { return (traits_ & trait) != 0; }

  void add(const std::string& word) { text_ += " " + word; }
  void add_if(bool condition, const char* word) {
    if (condition) add(word);
  }
  void add_vector_length() { add("EVLEN " + to_string(sve_vector_bits(subclass_))); }

  void describe_branch() {
    text_ = "B";
    add_if(has(trait::kConditional), "COND");
    add_if(has(trait::kIndirect), "IND");
    add_if(has(trait::kGcs), "GCS");
    add_if(has(trait::kCall), "CR-BL");
    add_if(has(trait::kReturn), "CR-RET");
    add_if(spe::kNeitherCallNorReturnBranch.matches(subclass_), "CR-NON-BL-RET");
  }

  void describe_other() {
    if (has(trait::kSve)) {
      text_ = "SVE-OTHER";
      add_vector_length();
      add_if(has(trait::kFloat), "FP");
      add_if(has(trait::kPredicated), "PRED");
    } else if (has(trait::kSme)) {
      // The effective tile size (ETS) is encoded as the base-2 logarithm of a multiple of 128 bits.
      const uint32_t ets = bits(subclass_, 6, 4) << 1 | bits(subclass_, 2, 2);
      text_ = "SME-OTHER ETS " + to_string(128U << ets);
      add_if(has(trait::kFloat), "FP");
    } else if (class_ == spe_class::kOther && spe::kOtherOperation.matches(subclass_)) {
      text_ = "OTHER";
      add_if(has(trait::kSimd), "ASE");
      add_if(has(trait::kFloat), "FP");
      add(has(trait::kConditional) ? "COND-SELECT" : "INSN-OTHER");
    } else {
      text_ = "OP-TYPE " + hex(subclass_) + " (" + to_string(class_) + ")";
    }
  }

  void describe_access() {
    text_ = has(trait::kStore) ? "ST" : "LD";
    if (has(trait::kSve)) {
      add("SVE-SME-REG");
      add_vector_length();
      add_if(has(trait::kPredicated), "PRED");
      add_if(has(trait::kGather), "SG");
      return;
    }
    add_if(has(trait::kAtomic), "AT");
    add_if(has(trait::kExclusive), "EXCL");
    add_if(has(trait::kAcquireRelease), "AR");
    add_if(has(trait::kSimd), "SIMD-FP");
    add_if(spe::kGeneralRegisterAccess.matches(subclass_), "GP-REG");
    add_if(spe::kUnspecifiedRegisterAccess.matches(subclass_), "UNSPEC-REG");
    add_if(spe::kNvSystemRegisterAccess.matches(subclass_), "NV-SYSREG");
    add_if(has(trait::kTag), "MTE-TAG");
    add_if(spe::kMemoryCopy.matches(subclass_), "MEMCPY");
    add_if(spe::kMemorySet.matches(subclass_), "MEMSET");
    add_if(has(trait::kGcs), "GCS");
    add_if(has(trait::kGcs) && bit(subclass_, 2), "COMM");
  }

  uint32_t class_;
  uint8_t subclass_;
  uint32_t traits_;
  std::string text_;
};

std::string describe_instruction_address(const char* name, uint64_t payload) {
  return name + hex(payload & SpeRecord::kAddressMask, 16) + " el" + to_string(bits(payload, 62, 61)) +
         " ns=" + to_string(bits(payload, 63, 63));
}

/// NS is non-secure, CH is tag-checked, and PAT is the physical address tag.
std::string describe_physical_address(uint64_t payload) {
  const std::string tag_digit = hex(bits(payload, 59, 56)).substr(2);
  return "PA  " + hex(payload & SpeRecord::kAddressMask, 16) + " ns=" + to_string(bits(payload, 63, 63)) +
         " ch=" + to_string(bits(payload, 62, 62)) + " pat=" + tag_digit;
}

}  // namespace

std::string describe_spe_field(SpeField field, uint64_t value, uint32_t midr) {
  switch (field) {
    case kPc:
      return describe_instruction_address("PC  ", value);
    case kTarget:
      return describe_instruction_address("TGT ", value);
    case kPreviousBranchTarget:
      return describe_instruction_address("PBT ", value);
    case kDataVirtual:
      return "VA  " + hex(value, 16);
    case kDataPhysical:
      return describe_physical_address(value);
    case kLatency:
      return "LAT " + to_string(value) + " TOT";
    case kIssueLatency:
      return "LAT " + to_string(value) + " ISSUE";
    case kTranslationLatency:
      return "LAT " + to_string(value) + " XLAT";
    case kContextEl1:
      return "CONTEXT " + hex(value) + " el1";
    case kContextEl2:
      return "CONTEXT " + hex(value) + " el2";
    case kOperation:
      return OperationText(static_cast<uint32_t>(value)).text();
    case kEvents:
      return describe_events(value, midr);
    case kDataSource:
      return "DATA-SOURCE " + to_string(value);
    case kTimestampTicks:
      return "TS " + to_string(value);
    default:
      return "Bad packet";
  }
}

/// Describes a packet whose INDEX we do not know. For a two-byte header, `header` is the second byte, and
/// `high_index` has the INDEX's high bits from the first byte.
std::string describe_unknown_spe_index(uint8_t header, uint32_t high_index, uint64_t payload) {
  if (spe::kAddressPacket.matches(header)) {
    const uint32_t index = high_index << 3 | bits(header, 2, 0);
    return "ADDR " + hex(payload, 16) + " (" + to_string(index) + ")";
  }
  if (spe::kCounterPacket.matches(header)) return "LAT " + to_string(payload);
  return "UNKNOWN " + hex(payload);
}

}  // namespace sightline
