// Converts the registers of a CoreSight trace unit (the hardware that traces one CPU), which perf has saved,
// to the configuration that the OpenCSD library needs to parse the unit's packets.

#pragma once

#include <opencsd/ete/trc_cmp_cfg_ete.h>

#include "core/sources/coresight/trace_unit.h"

namespace sightline {

/// Returns the configuration of an ETMv4 or ETE unit.
inline EtmV4Config opencsd_config(const TraceUnit& unit) {
  // No A-profile core traces data or conditional instructions, and OpenCSD refuses a unit that claims to.
  constexpr uint32_t kUnsupportedFeatures = trcconfigr::kInstP0 | trcconfigr::kCond;
  const auto fill = [&](auto registers) {
    registers.reg_idr0 = unit.idr0;
    registers.reg_idr1 = unit.idr1;
    registers.reg_idr2 = unit.idr2;
    registers.reg_idr8 = unit.idr8;
    registers.reg_configr = unit.configr & ~kUnsupportedFeatures;
    registers.arch_ver = ARCH_AA64;
    registers.core_prof = profile_CortexA;
    return registers;
  };
  if (!unit.is_ete()) {
    const auto registers = fill(ocsd_etmv4_cfg{});
    return {&registers};
  }
  auto registers = fill(ocsd_ete_cfg{});
  registers.reg_devarch = unit.devarch;
  // ETEConfig fills in its base class, which is all that OpenCSD's ETMv4 classes need to decode ETE.
  const ETEConfig config(&registers);
  return static_cast<const EtmV4Config&>(config);
}

/// Returns the configuration of an ETMv3 or PTM unit. `Registers` is `ocsd_etmv3_cfg` or `ocsd_ptm_cfg`.
template <class Registers>
Registers etm3_registers(const TraceUnit& unit) {
  Registers registers{};
  registers.reg_idr = unit.etmidr;
  registers.reg_ctrl = unit.etmcr;
  registers.reg_ccer = unit.etmccer;
  registers.arch_ver = ARCH_V7;
  registers.core_prof = profile_CortexA;
  return registers;
}

}  // namespace sightline
