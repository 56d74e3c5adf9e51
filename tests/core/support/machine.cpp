#include "tests/core/support/machine.h"

#include <fstream>
#include <set>
#include <utility>

#include "core/stacks/long_calls.h"
#include "core/stacks/stack_joiner.h"

namespace sightline::test {
namespace {

constexpr ImageId kFirstImage = kGuestImage + 1;
constexpr FunctionId kFunctionsPerImage = 1U << 16;

SparseFile whole_file(const Bytes& bytes) {
  SparseFile file(bytes.size());
  file.supply(0, bytes);
  return file;
}

}  // namespace

Bytes read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

Bytes read_binary(const std::string& path) { return read_file(FIXTURES "/symfs/" + path); }

SymbolTable symbols_of(const Bytes& binary, const Bytes* debug) {
  const SparseFile file = whole_file(binary);
  const SparseFile debug_file = whole_file(debug != nullptr ? *debug : Bytes{});
  const auto extra = Elf::parse(debug_file);
  return {Elf::parse(file).value(), extra ? &*extra : nullptr};
}

void extend(std::vector<Step>& path, Step step) {
  if (step.start == step.end) return;
  if (!path.empty() && path.back().tid == step.tid && path.back().end == step.start) {
    path.back().end = step.end;
  } else {
    path.push_back(step);
  }
}

void Machine::map(uint64_t address, Bytes bytes) {
  code_.push_back({address, bytes.size(), 0, std::move(bytes)});
}

void Machine::map(uint64_t address, const std::vector<Function>& functions) {
  Code code{address};
  for (const Function& function : functions) {
    const auto index = static_cast<uint32_t>(code.bounds.size());
    code.bounds.push_back({static_cast<uint32_t>(code.file.size()), index, index});
    code.names.push_back(function.name);
    for (const uint32_t opcode : function.opcodes) {
      for (unsigned shift = 0; shift < 32; shift += 8)
        code.file.push_back(static_cast<uint8_t>(opcode >> shift));
    }
  }
  code.size = code.file.size();
  code_.push_back(std::move(code));
}

void Machine::map_binary(const std::string& path, uint64_t bias) {
  const Bytes bytes = read_binary(path);
  const SparseFile file = whole_file(bytes);
  const Elf elf = Elf::parse(file).value();
  const ElfSegment text = *std::ranges::find(elf.segments(), true, &ElfSegment::executable);
  const SymbolTable symbols(elf, nullptr);
  Code code{text.address + bias, text.file_size, text.offset, bytes, symbols.bounds()};
  for (uint32_t index = 0; index < code.bounds.size(); ++index) code.names.push_back(symbols.name(index));
  code_.push_back(std::move(code));
}

const Machine::Code* Machine::code_at(uint64_t address) const {
  const auto found = std::find_if(code_.rbegin(), code_.rend(),
                                  [&](const Code& code) { return address - code.start < code.size; });
  return found == code_.rend() ? nullptr : &*found;
}

size_t Machine::read(uint64_t address, std::span<uint8_t> out) const {
  const Code* code = code_at(address);
  if (code == nullptr) return 0;
  const size_t count = std::min<size_t>(out.size(), code->start + code->size - address);
  std::memcpy(out.data(), code->file.data() + code->offset + (address - code->start), count);
  return count;
}

uint64_t Machine::address_of(const std::string& function) const {
  for (const Code& code : code_) {
    const auto found = std::ranges::find(code.names, function);
    if (found != code.names.end())
      return code.start + code.bounds[static_cast<size_t>(found - code.names.begin())].offset - code.offset;
  }
  throw std::runtime_error("no function " + function);
}

std::string Machine::function_at(uint64_t address) const {
  const Code& code = *code_at(address);
  const auto after =
      std::ranges::upper_bound(code.bounds, address - code.start + code.offset, {}, &FunctionBound::offset);
  return code.names[after[-1].function];
}

std::vector<uint64_t> Machine::entries() const {
  std::vector<uint64_t> entries;
  for (const Code& code : code_) {
    for (size_t index = 0; index < code.bounds.size(); ++index) {
      if (!code.names[index].empty()) entries.push_back(code.start + code.bounds[index].offset - code.offset);
    }
  }
  return entries;
}

class Machine::Run {
 public:
  Run(const Machine& machine, ByteView trace, Way way)
      : machine_(machine),
        trace_(trace),
        way_(way),
        images_(kFirstImage + machine.code_.size()),
        spaces_(make_spaces()),
        system_(machine.units, {}, spaces_, images_) {}

  Decoded decode() {
    for (size_t origin = 0; origin < trace_.size(); origin += way_.piece_bytes) {
      while (!try_piece(origin)) supply();
    }
    // Without time, a thread's stays on two CPUs have no order but this.
    for (const auto& [cpu, slices] : slices_) {
      for (const auto& [slice, records] : slices) {
        ByteView rest = records;
        joiner_.add(slice, rest);
      }
    }
    fold_stacks();
    if (way_.axis) replay(*way_.axis);
    return decoded_;
  }

 private:
  AddressSpaces make_spaces() const {
    std::vector<Task> tasks;
    tasks.reserve(machine_.threads.size());
    for (const int32_t tid : machine_.threads) tasks.push_back({tid, 0, kThread, 1});
    std::vector<MappingEvent> mappings;
    for (const Code& code : machine_.code_) {
      const auto image = static_cast<ImageId>(kFirstImage + mappings.size());
      mappings.push_back({bit(code.start, 63) ? kKernelSpace : 1, 0, code.start, code.start + code.size,
                          code.offset, image});
    }
    return {{{}, {}}, tasks, mappings};
  }

  void supply() {
    for (const auto [id, page] : images_.wanted()) {
      const Code* code = id < kFirstImage ? nullptr : &machine_.code_[id - kFirstImage];
      if (code == nullptr) {
        images_.describe(id, {});
      } else if (page == Want::kDescription) {
        images_.describe(id, {code->file.size(), 0, id * kFunctionsPerImage, FunctionBounds(code->bounds)});
      } else {
        const ByteView rest = ByteView(code->file).subspan(static_cast<size_t>(page) << Images::kPageBits);
        const ByteView bytes = rest.first(std::min(rest.size(), size_t{1} << Images::kPageBits));
        images_.supply_page(id, static_cast<uint32_t>(page), {bytes.begin(), bytes.end()});
      }
    }
  }

  bool try_piece(size_t origin, const std::optional<ReplayRequest>& replay = {}) {
    EtmPiece piece(system_, {.stacks = way_.stacks,
                             .ranges = way_.ranges,
                             .force_opencsd = way_.opencsd || needs_opencsd_,
                             .aggregates = {.names = {"targets", way_.cycles ? "blocks" : ""}},
                             .replay = replay,
                             .locations = {way_.gap_locations ? LocationRequest::Sought::kGaps
                                                              : LocationRequest::Sought::kNothing}});
    const size_t size = std::min(way_.piece_bytes, trace_.size() - origin);
    try {
      piece.begin_span({static_cast<double>(size), static_cast<double>(origin), 0, kThread, 0,
                        way_.framed ? 0 : Span::kRaw, 0, static_cast<double>(origin)});
      for (size_t at = origin; at < trace_.size(); at += way_.chunk_bytes) {
        if (!piece.feed(trace_.subspan(at, std::min(way_.chunk_bytes, trace_.size() - at)))) break;
      }
      piece.end_span();
    } catch (const NeedsOpenCsd&) {
      decoded_.used_opencsd = needs_opencsd_ = true;
      return false;
    }
    if (!images_.wanted().empty()) return false;
    needs_opencsd_ = false;
    if (replay)
      replayed_ = std::move(piece.output().replay);
    else
      collect(piece, origin);
    return true;
  }

  void collect(EtmPiece& piece, size_t origin) {
    const EtmOutput& output = piece.output();
    for (const FunctionCount& count : piece.profile())
      decoded_.profile[name_of(count.function)] += static_cast<uint64_t>(count.instructions);
    for (const Gap& gap : output.gaps.rows()) decoded_.gaps[gap.kind] += static_cast<uint64_t>(gap.count);
    std::ranges::copy(output.locations.rows(), std::back_inserter(decoded_.gap_locations));
    ByteCounts::columns([&](const char*, auto count) { decoded_.bytes.*count += output.bytes.*count; });
    for (const TargetRow& row : output.aggregates.targets.rows()) {
      decoded_
          .targets[{address_of(row.image, row.offset), address_of(row.target_image, row.target_offset)}] +=
          static_cast<uint64_t>(row.count);
    }
    for (const BlockRow& row : output.aggregates.blocks.rows())
      decoded_.block_cycles[address_of(row.image, row.offset)] += row.cycles;
    size_t range = 0;
    const uint8_t* record = output.stack_records.data();
    for (const ThreadSlice& slice : output.slices) {
      decoded_.exceptions += static_cast<uint64_t>(slice.exceptions);
      decoded_.cycles += static_cast<uint64_t>(slice.cycles);
      for (; range < slice.ranges_end; ++range)
        extend(decoded_.paths[slice.cpu], {slice.tid, output.ranges[range].start, output.ranges[range].end});
      const uint8_t* end = output.stack_records.data() + slice.stack_end;
      if (way_.stacks)
        slices_[slice.cpu].emplace_back(JoinedSlice{slice.tid, slice.space, slice.executed, 1,
                                                    static_cast<uint32_t>(origin / way_.piece_bytes)},
                                        Bytes(std::exchange(record, end), end));
    }
  }

  /// Zero for missing code.
  uint64_t address_of(ImageId id, uint64_t offset) const {
    return id < kFirstImage
               ? 0
               : machine_.code_[id - kFirstImage].start + offset - machine_.code_[id - kFirstImage].offset;
  }

  std::string name_of(FunctionId id) const {
    constexpr std::array kPauses{"",        "[untraced]", "[call]", "[interrupt]",
                                 "[fault]", "[no code]",  "[off]",  "[gap]"};
    if (is_pause(id)) return kPauses.at(id - kFirstPause);
    if (id < kFunctionsPerImage) return id < kFirstImage ? "[missing]" : "[code]";
    return machine_.code_[id / kFunctionsPerImage - kFirstImage].names[id % kFunctionsPerImage];
  }

  void fold_stacks() {
    const std::vector<CallTreeNode> tree = joiner_.tree();
    std::vector<std::string> stacks(1);
    std::multiset<std::string> lines;
    for (const CallTreeNode& node : std::span(tree).subspan(1)) {
      stacks.push_back(stacks[node.parent] + (node.parent == 0 ? "" : ";") + name_of(node.function) +
                       (node.seen != 0 ? "" : "?"));
      if (node.instructions > 0)
        lines.insert(stacks.back() + " " + std::to_string(static_cast<uint64_t>(node.instructions)) + "\n");
    }
    for (const std::string& line : lines) decoded_.stacks += line;
  }

  void replay(Axis axis) {
    ReplayIndex& index = joiner_.segments();
    index.finish();
    const Scale scale = index.scale(axis, 0);
    const std::vector<ReplaySegmentRow> segments = index.rows(scale);
    std::map<uint32_t, std::vector<uint32_t>> by_piece;
    for (uint32_t segment = 0; segment < segments.size(); ++segment)
      by_piece[segments[segment].piece].push_back(segment);

    LongCalls long_calls(segments);
    std::vector<CallRow> calls;
    std::map<std::string, uint64_t> counts;
    for (const auto& [piece, own] : by_piece) {
      ReplayRequest request{.scale = scale, .detail = View{-HUGE_VAL, HUGE_VAL}};
      request.enter(index.entries(own, axis));
      while (!try_piece(piece * way_.piece_bytes, request)) supply();
      long_calls.add(replayed_.parts, {});
      std::ranges::copy(replayed_.detail, std::back_inserter(calls));
      std::vector<std::string> stacks(1);
      for (const TimedNode& node : std::span(replayed_.tree.nodes()).subspan(1)) {
        stacks.push_back(stacks[node.parent] + (node.parent == 0 ? "" : ";") + name_of(node.function));
        if (node.instructions > 0) counts[stacks.back()] += static_cast<uint64_t>(node.instructions);
      }
    }
    for (const auto& [stack, count] : counts)
      decoded_.replayed_stacks += stack + " " + std::to_string(count) + "\n";
    long_calls.finish();
    std::ranges::copy(long_calls.all({}), std::back_inserter(calls));
    list_calls(calls, segments);
  }

  void list_calls(std::vector<CallRow>& calls, const std::vector<ReplaySegmentRow>& segments) {
    std::ranges::sort(calls, {}, [&](const CallRow& call) {
      return std::tuple(segments[call.segment].tid, call.position, call.start,
                        call.end_position > call.position, call.depth, call.function, call.flags & 3);
    });
    const auto whole = [](double number) { return std::to_string(static_cast<int64_t>(number)); };
    for (const CallRow& call : calls) {
      decoded_.calls += std::string(std::min<size_t>(call.depth, 100), ' ') + name_of(call.function) +
                        (call.has(CallRow::kStartSeen) ? " " : "? ") + whole(call.start) + "-" +
                        whole(call.end) + " " + whole(call.instructions) + "/" + whole(call.work) + "\n";
    }
  }

  const Machine& machine_;
  ByteView trace_;
  Way way_;
  Images images_;
  AddressSpaces spaces_;
  EtmSystem system_;
  StackJoiner joiner_;
  std::map<int32_t, std::vector<std::pair<JoinedSlice, Bytes>>> slices_;
  bool needs_opencsd_ = false;
  ReplayOutput replayed_;
  Decoded decoded_;
};

Decoded Machine::decode(ByteView trace, Way way) const { return Run(*this, trace, way).decode(); }

}  // namespace sightline::test
