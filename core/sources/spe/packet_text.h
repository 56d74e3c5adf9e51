// Describes single packets of Arm's Statistical Profiling Extension (SPE) in the words of `perf report -D`,
// for the packet list.

#pragma once

#include <string>

#include "core/arch/spe_record.h"

namespace sightline {

/// Describes the packet that gives `field` this value. `midr`, the CPU's Main ID Register, tells what the
/// model's own event bits mean.
std::string describe_spe_field(SpeField field, uint64_t value, uint32_t midr);

/// Describes a packet whose INDEX we do not know. For a two-byte (extended) header, `header` is the second
/// byte, and `high_index` has the INDEX's high bits from the first byte. For a one-byte header, `high_index`
/// is zero.
std::string describe_unknown_spe_index(uint8_t header, uint32_t high_index, uint64_t payload);

}  // namespace sightline
