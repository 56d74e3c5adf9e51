// The configuration of one CPU's trace unit, the hardware that writes CoreSight trace. The decoders need it
// because it determines which packets exist and how long they are. It consists of the registers that perf
// saves in PERF_RECORD_AUXTRACE_INFO. Their fields are named as in the ETMv4 specification (Arm IHI 0064);
// ETE, which the Arm ARM (DDI 0487) defines, has the same fields.

#pragma once

#include "core/base/bytes.h"

namespace sightline {

/// The bits of TRCCONFIGR, the Trace Configuration Register.
namespace trcconfigr {
/// INSTP0: loads and stores are traced like branches.
constexpr uint32_t kInstP0 = 0b11U << 1;
/// CCI: cycle counting is enabled.
constexpr uint32_t kCci = 1U << 4;
/// CID: the context ID is traced.
constexpr uint32_t kCid = 1U << 6;
/// VMID: the virtual context ID is traced.
constexpr uint32_t kVmid = 1U << 7;
/// COND: conditional instructions other than branches are traced.
constexpr uint32_t kCond = 0b111U << 8;
/// TS: timestamps are enabled.
constexpr uint32_t kTs = 1U << 11;
/// RS: the return stack is enabled, with which the unit leaves out the addresses of predictable returns.
constexpr uint32_t kRs = 1U << 12;
/// VMIDOPT: the virtual context ID is CONTEXTIDR_EL2.
constexpr uint32_t kVmidOpt = 1U << 15;
}  // namespace trcconfigr

struct TraceUnit {
  /// Values of `version()`. ETE counts as major version 5.
  static constexpr uint32_t kEtmV4p0 = 0x40, kEtmV4p3 = 0x43, kEtmV4p6 = 0x46, kEteV1p3 = 0x53;

  int32_t cpu = 0;
  /// The number of the sink, the device that stores the unit's trace. Trace IDs are unique only within a
  /// sink.
  int32_t sink = 0;
  uint32_t trace_id = 0;
  /// TRCCONFIGR and the ID registers TRCIDRn. ETMv3 and PTM have no TRCCONFIGR, so for them `configr` has
  /// some of their options, translated to the bits of ETMv4.
  uint32_t configr = 0, idr0 = 0, idr1 = 0, idr2 = 0, idr8 = 0;
  /// TRCDEVARCH, which is zero unless the unit is an ETE.
  uint32_t devarch = 0;
  /// 1 if the unit's timestamps can be converted to perf's clock, and otherwise 0.
  uint8_t on_perf_clock = 0;
  /// The registers of ETMv3 and PTM, which are zero for other units.
  uint32_t etmcr = 0, etmccer = 0, etmidr = 0;

  /// Whether the unit is an ETMv3 or a PTM, the protocols of 32-bit cores.
  bool is_etm3() const { return etmidr != 0; }
  bool is_ptm() const {
    constexpr uint32_t kPtmArchitecture = 3;
    const uint32_t major_architecture = bits(etmidr, 11, 8);
    return major_architecture == kPtmArchitecture;
  }
  bool is_ete() const { return devarch != 0; }

  /// Returns the major and minor version as two hexadecimal digits: 0x43 for ETMv4.3, 0x51 for ETE 1.1.
  uint32_t version() const {
    if (!is_ete()) return bits(idr1, 11, 4);  // TRCARCHMAJ and TRCARCHMIN
    const uint32_t archver = bits(devarch, 15, 12);
    const uint32_t revision = bits(devarch, 19, 16);
    return archver << 4 | revision;
  }

  /// Linux writes the running thread's ID to CONTEXTIDR_EL2, which is traced as the VMID, if the kernel runs
  /// at EL2. Otherwise Linux writes the ID to CONTEXTIDR_EL1, which is traced as the context ID.
  bool thread_in_vmid() const { return (configr & (trcconfigr::kVmid | trcconfigr::kVmidOpt)) != 0; }
  bool thread_in_context_id() const { return (configr & trcconfigr::kCid) != 0; }
  bool has_cycle_counts() const { return (configr & trcconfigr::kCci) != 0; }
  bool has_timestamps() const { return (configr & trcconfigr::kTs) != 0; }
  bool has_return_stack() const { return (configr & trcconfigr::kRs) != 0; }

  /// A Q element says how many instructions ran, but not which.
  bool has_q_elements() const {
    const uint32_t qsupp = bits(idr0, 16, 15);
    return qsupp != 0;
  }

  /// Whether a Cycle Count packet also has a field that commits (confirms) speculatively traced instructions.
  bool cycle_counts_commit() const {
    // COMMOPT removes the field, but is valid only if the unit implements cycle counting (TRCCCI).
    const bool commopt = bit(idr0, 29);
    const bool trccci = bit(idr0, 7);
    return !(commopt && trccci);
  }

  /// The size of the context ID in a packet, or zero if the unit has none.
  size_t context_id_bytes() const {
    const uint32_t cidsize = bits(idr2, 9, 5);
    return cidsize == 4 ? 4 : 0;
  }

  /// The size of the VMID in a packet, or zero if the unit has none.
  size_t vmid_bytes() const {
    const uint32_t vmidsize = bits(idr2, 14, 10);
    // ETMv4.0 has only VMIDs of one byte. Any size but 1, 2 and 4 is reserved.
    const bool is_valid = vmidsize == 1 || ((vmidsize == 2 || vmidsize == 4) && version() > kEtmV4p0);
    return is_valid ? vmidsize : 0;
  }

  /// Whether the wait instructions WFI and WFE are traced as if they were branches.
  bool waits_are_branches() const {
    const bool wfxmode = bit(idr2, 31);
    return wfxmode && version() >= kEtmV4p3;
  }

  /// Whether the unit traces instructions that it may cancel later. TRCIDR8 is the maximum speculation depth.
  bool is_speculative() const { return idr8 != 0; }

  /// Names the fields for TypeScript, which fills them in.
  static void columns(auto&& column) {
    column("cpu", &TraceUnit::cpu);
    column("sink", &TraceUnit::sink);
    column("traceId", &TraceUnit::trace_id);
    column("configr", &TraceUnit::configr);
    column("idr0", &TraceUnit::idr0);
    column("idr1", &TraceUnit::idr1);
    column("idr2", &TraceUnit::idr2);
    column("idr8", &TraceUnit::idr8);
    column("devarch", &TraceUnit::devarch);
    column("onPerfClock", &TraceUnit::on_perf_clock);
    column("etmcr", &TraceUnit::etmcr);
    column("etmccer", &TraceUnit::etmccer);
    column("etmidr", &TraceUnit::etmidr);
  }
};

}  // namespace sightline
