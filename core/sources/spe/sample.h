#pragma once

#include "core/arch/data_sources.h"
#include "core/base/clock.h"
#include "core/symbols/images.h"

namespace sightline {

/// A record, with its thread, time and function.
struct Sample {
  uint64_t pc = 0, target = 0, previous_target = 0, data_va = 0, data_pa = 0, events = 0, source = 0;
  uint64_t offset = 0;  ///< of the instruction, in its image's file
  Time time = 0;
  double record = 0;  ///< where it begins, in the capture's file
  int32_t cpu = -1, pid = -1, tid = -1;
  FunctionId function = 0;
  uint16_t present = 0;  ///< a bit for each SpeField
  uint16_t latency = 0, issue_latency = 0, translation_latency = 0;
  Operation operation = Operation::kOther;
  uint8_t subclass = 0;
  uint8_t exception_level = 0;
  MemoryLevel level = MemoryLevel::kUnknown;
  uint8_t virtual_top = 0, physical_top = 0;  ///< the top bytes of the data addresses, with their tags

  static void columns(auto&& column) {
    column("pc", &Sample::pc);
    column("offset", &Sample::offset);
    column("target", &Sample::target);
    column("previousTarget", &Sample::previous_target);
    column("dataVa", &Sample::data_va);
    column("dataPa", &Sample::data_pa);
    column("events", &Sample::events);
    column("source", &Sample::source);
    column("time", &Sample::time);
    column("record", &Sample::record);
    column("cpu", &Sample::cpu);
    column("pid", &Sample::pid);
    column("tid", &Sample::tid);
    column("function", &Sample::function);
    column("present", &Sample::present);
    column("latency", &Sample::latency);
    column("issueLatency", &Sample::issue_latency);
    column("translationLatency", &Sample::translation_latency);
    column("operation", &Sample::operation);
    column("subclass", &Sample::subclass);
    column("el", &Sample::exception_level);
    column("level", &Sample::level);
    column("virtualTop", &Sample::virtual_top);
    column("physicalTop", &Sample::physical_top);
  }
};

}  // namespace sightline
