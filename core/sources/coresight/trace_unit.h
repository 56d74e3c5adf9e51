#pragma once

#include "core/base/bytes.h"

namespace sightline {

/// One CPU's trace unit: its saved registers, and where its trace goes.
struct TraceUnit {
  int32_t cpu = 0;
  int32_t sink = 0;
  uint32_t trace_id = 0;
  uint32_t configr = 0, idr0 = 0, idr1 = 0, idr2 = 0, idr8 = 0;
  uint32_t devarch = 0;  ///< zero for ETMv4
  uint8_t dated = 0;     ///< whether its timestamps convert to perf's clock
  /// Of ETMv3 and PTM. For those, `configr` says what ETMv4's would.
  uint32_t etmcr = 0, etmccer = 0, etmidr = 0;

  bool is_etm3() const { return etmidr != 0; }
  bool is_ptm() const { return bits(etmidr, 11, 8) == 3; }
  bool is_ete() const { return devarch != 0; }
  /// 0x43 for ETMv4.3, 0x51 for ETE 1.1.
  uint32_t version() const {
    return is_ete() ? bits(devarch, 15, 12) << 4 | bits(devarch, 19, 16) : bits(idr1, 11, 4);
  }

  bool thread_in_vmid() const { return bit(configr, 7) || bit(configr, 15); }
  bool thread_in_context_id() const { return bit(configr, 6); }
  bool has_cycle_counts() const { return bit(configr, 4); }
  bool has_timestamps() const { return bit(configr, 11); }
  bool has_return_stack() const { return bit(configr, 12); }

  bool has_q_elements() const { return bits(idr0, 16, 15) != 0; }
  bool cycle_counts_commit() const { return !(bit(idr0, 29) && bit(idr0, 7)); }
  size_t context_id_bytes() const { return bits(idr2, 9, 5) == 4 ? 4 : 0; }
  size_t vmid_bytes() const {
    const uint32_t size = bits(idr2, 14, 10);
    return size == 1 || ((size == 2 || size == 4) && version() > 0x40) ? size : 0;
  }
  bool waits_are_branches() const { return bit(idr2, 31) && version() >= 0x43; }
  bool is_speculative() const { return idr8 != 0; }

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
    column("dated", &TraceUnit::dated);
    column("etmcr", &TraceUnit::etmcr);
    column("etmccer", &TraceUnit::etmccer);
    column("etmidr", &TraceUnit::etmidr);
  }
};

}  // namespace sightline
