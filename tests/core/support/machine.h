// A pretend machine for tests of CoreSight decoding. A test maps code into it, writes trace with TraceWriter,
// and calls `decode`. That drives the core as the TypeScript engine would, and returns results that are easy
// to compare: the path, a profile by name, and call stacks as text.

#pragma once

#include <map>
#include <ostream>
#include <string>

#include "core/sources/coresight/etm_piece.h"
#include "core/symbols/symbol_table.h"

namespace sightline::test {

Bytes read_file(const std::string& path);
/// `path` is relative to the simulator's folder of binaries, tools/simulator/symfs.
Bytes read_binary(const std::string& path);
SymbolTable read_symbol_table(const Bytes& binary, const Bytes* debug = nullptr);
/// Returns a file of which every byte has been supplied.
SparseFile file_of(ByteView bytes);

/// Instructions at consecutive addresses that one thread ran one after the other. `end` is exclusive.
struct Step {
  int32_t tid = 0;
  uint64_t start = 0, end = 0;

  bool operator==(const Step&) const = default;
  friend std::ostream& operator<<(std::ostream& out, const Step& step) {
    return out << step.tid << ":" << std::hex << step.start << "-" << step.end << std::dec;
  }
};

using Path = std::vector<Step>;

/// Appends a step, or joins it to the last one if it runs on from that, so that paths compare equal however
/// they were cut.
void extend(Path& path, Step step);

/// How often the indirect jump or call at the first address went to the second. Zero stands for missing code.
using TargetCounts = std::map<std::pair<uint64_t, uint64_t>, uint64_t>;

struct Decoded {
  /// The key is the CPU.
  std::map<int32_t, Path> paths;
  /// The number of instructions that each function ran.
  std::map<std::string, uint64_t> profile;
  std::map<GapKind, uint64_t> gaps;
  std::vector<TraceLocation> gap_locations;
  ByteCounts bytes;
  uint64_t exceptions = 0, cycles = 0;
  /// A line for each stack in which instructions ran, such as "main;work 12". An inferred frame has a "?".
  std::string stacks;
  /// The same lines without "?", as a second pass over the trace finds them. It needs `DecodeOptions::axis`.
  std::string replayed_stacks;
  /// A line for each call and pause, indented by depth. "work 10-25 4/12" is a call from 10 to 25 on the
  /// axis, whose 4 instructions took 12. It needs `DecodeOptions::axis`.
  std::string calls;
  /// Whether the walker, our fast decoder, had to hand over to OpenCSD.
  bool used_opencsd = false;
  TargetCounts targets;
  /// The cycles of the block that begins at each address. It needs `DecodeOptions::cycles`.
  std::map<uint64_t, double> block_cycles;

  /// Returns the path of CPU 0.
  const Path& path() { return paths[0]; }
};

struct DecodeOptions {
  static constexpr size_t kUnlimited = size_t{1} << 30;

  /// Whether OpenCSD decodes everything, in place of the walker.
  bool opencsd = false;
  /// The trace is cut into pieces of this size, each with a fresh decoder, as if for parallel workers.
  size_t piece_bytes = kUnlimited;
  /// A decoder is fed this many bytes at a time.
  size_t chunk_bytes = kUnlimited;
  /// Whether the trace is in formatter frames.
  bool framed = false;
  /// These choose the results. Without ranges the walker keeps to its fast loop, and without stacks to its
  /// fastest.
  bool ranges = true, stacks = true, cycles = false;
  /// What calls are measured in.
  std::optional<Axis> axis;
  bool gap_locations = false;
};

/// The thread that runs unless the trace names another.
constexpr int32_t kThread = 7;
/// An ETE and an ETMv4.2, which trace the thread as a 32-bit context ID and have no speculation.
constexpr TraceUnit kEte{.trace_id = 0x10,
                         .configr = trcconfigr::kCid,
                         .idr0 = 0x28000ea1,
                         .idr1 = 0x4100fff0,
                         .idr2 = 0x1088,
                         .devarch = 0x47705a13};
constexpr TraceUnit kEtm4{
    .trace_id = 0x10, .configr = trcconfigr::kCid, .idr0 = 0x28000ea1, .idr1 = 0x4100f423, .idr2 = 0x1088};
/// The TRCCONFIGR of a unit that traces the thread as VMID, as it does when the kernel runs at EL2.
constexpr uint32_t kThreadInVmid = trcconfigr::kVmid | trcconfigr::kVmidOpt;

/// All threads belong to one process, and see the same code.
class Machine {
 public:
  struct Function {
    std::string name;
    std::vector<uint32_t> opcodes;
  };

  std::vector<TraceUnit> units{kEte};
  std::vector<int32_t> threads{kThread, kThread + 1, kThread + 2};

  /// Maps code without symbols.
  void map(uint64_t address, Bytes bytes);
  /// Lays the functions out one after the other.
  void map(uint64_t address, const std::vector<Function>& functions);
  /// Maps the code segment of one of the simulator's ELF files, `bias` above its link address.
  void map_binary(const std::string& path, uint64_t bias = 0);

  /// Copies the code at `address`, up to the end of its mapping. Returns the number of bytes.
  size_t read(uint64_t address, std::span<uint8_t> out) const;
  uint64_t address_of(const std::string& function) const;
  std::string function_at(uint64_t address) const;
  /// Returns the addresses of all functions that have a name.
  std::vector<uint64_t> function_addresses() const;

  Decoded decode(ByteView trace, DecodeOptions options = {}) const;

 private:
  /// A file, of which `size` bytes from `offset` are mapped at `start`.
  struct MappedFile {
    uint64_t start, size, offset;
    Bytes bytes;
    /// The file's functions, and the name of each.
    std::vector<FunctionBound> bounds;
    std::vector<std::string> names;

    uint64_t to_address(uint64_t file_offset) const { return start + file_offset - offset; }
    uint64_t to_file_offset(uint64_t address) const { return address - start + offset; }
  };
  class Host;

  /// A later mapping hides an earlier one. Returns null if nothing is mapped.
  const MappedFile* file_at(uint64_t address) const;

  std::vector<MappedFile> files_;
};

}  // namespace sightline::test
