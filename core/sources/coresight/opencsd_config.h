#pragma once

#include <opencsd/ete/trc_cmp_cfg_ete.h>

#include "core/sources/coresight/trace_unit.h"

namespace sightline {

inline EtmV4Config opencsd_config(const TraceUnit& unit) {
  constexpr uint32_t kDataAndConditionalTrace =
      0x706;  // no A-profile core has them, and OpenCSD refuses them
  const auto fill = [&](auto registers) {
    registers.reg_idr0 = unit.idr0;
    registers.reg_idr1 = unit.idr1;
    registers.reg_idr2 = unit.idr2;
    registers.reg_idr8 = unit.idr8;
    registers.reg_configr = unit.configr & ~kDataAndConditionalTrace;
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
  const ETEConfig config(&registers);
  return static_cast<const EtmV4Config&>(config);
}

/// Of ETMv3 or PTM.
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
