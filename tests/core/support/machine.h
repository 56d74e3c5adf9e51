#pragma once

#include <map>
#include <ostream>
#include <string>

#include "core/sources/coresight/etm_piece.h"
#include "core/symbols/symbol_table.h"

namespace sightline::test {

Bytes read_file(const std::string& path);
/// `path` is below the simulator's symfs.
Bytes read_binary(const std::string& path);
SymbolTable symbols_of(const Bytes& binary, const Bytes* debug = nullptr);

/// Instructions that one thread ran in a row.
struct Step {
  int32_t tid = 0;
  uint64_t start = 0, end = 0;

  bool operator==(const Step&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Step& step) {
    return out << step.tid << ":" << std::hex << step.start << "-" << step.end << std::dec;
  }
};

/// Joins steps that run on, so that paths compare equal however they were cut.
void extend(std::vector<Step>& path, Step step);

struct Decoded {
  std::map<int32_t, std::vector<Step>> paths;  ///< by CPU
  std::map<std::string, uint64_t> profile;
  std::map<GapKind, uint64_t> gaps;
  std::vector<TraceLocation> gap_locations;
  ByteCounts bytes;
  uint64_t exceptions = 0, cycles = 0;
  /// A line for each stack in which instructions ran, such as "main;work 12". An inferred frame has a "?".
  std::string stacks;
  /// With an axis: `stacks` as a replay finds them, and a line for each call and pause, indented by depth,
  /// such as "work 10-25 4/12": from 10 to 25 on the axis, with 4 instructions that took 12.
  std::string replayed_stacks, calls;
  bool used_opencsd = false;
  /// How often each indirect jump or call went to each address.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> targets;
  /// By the address at which a block begins.
  std::map<uint64_t, double> block_cycles;

  const std::vector<Step>& path() { return paths[0]; }
};

struct Way {
  bool opencsd = false;
  size_t piece_bytes = size_t{1} << 30;
  size_t chunk_bytes = size_t{1} << 30;
  bool framed = false;
  /// Without ranges the walker keeps to its fast loop, and without stacks to its fastest.
  bool ranges = true, stacks = true, cycles = false;
  std::optional<Axis> axis;
  bool gap_locations = false;
};

constexpr int32_t kThread = 7;
/// An ETE that puts the thread into the context ID.
constexpr TraceUnit kEte{.trace_id = 0x10,
                         .configr = 0x40,
                         .idr0 = 0x28000ea1,
                         .idr1 = 0x4100fff0,
                         .idr2 = 0x1088,
                         .devarch = 0x47705a13};
constexpr TraceUnit kEtm4{
    .trace_id = 0x10, .configr = 0x40, .idr0 = 0x28000ea1, .idr1 = 0x4100f423, .idr2 = 0x1088};

/// Code in memory, which every thread sees, and what the engine does to decode trace of it.
class Machine {
 public:
  struct Function {
    std::string name;
    std::vector<uint32_t> opcodes;
  };

  std::vector<TraceUnit> units{kEte};
  std::vector<int32_t> threads{kThread, kThread + 1, kThread + 2};

  void map(uint64_t address, Bytes bytes);
  /// Lays the functions out one after the other.
  void map(uint64_t address, const std::vector<Function>& functions);
  /// Maps the code segment of an ELF file of the symfs, `bias` above its link address.
  void map_binary(const std::string& path, uint64_t bias = 0);

  /// Copies what lies there, up to the end of its mapping.
  size_t read(uint64_t address, std::span<uint8_t> out) const;
  uint64_t address_of(const std::string& function) const;
  std::string function_at(uint64_t address) const;
  std::vector<uint64_t> entries() const;

  Decoded decode(ByteView trace, Way way = {}) const;

 private:
  struct Code {
    uint64_t start, size, offset;
    Bytes file;
    std::vector<FunctionBound> bounds;
    std::vector<std::string> names;
  };
  class Run;

  const Code* code_at(uint64_t address) const;

  std::vector<Code> code_;
};

}  // namespace sightline::test
