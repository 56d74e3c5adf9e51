// A pretend machine for tests of CoreSight decoding: code in memory, and a host that stands in for the
// TypeScript engine. The host cuts the trace into pieces, supplies the code that a decoder turns out to need,
// decodes the piece again, and adds up the pieces' results.

#include "tests/core/support/machine.h"

#include <fstream>
#include <utility>

#include "tests/core/support/feed.h"
#include "tests/core/support/stack_printer.h"

namespace sightline::test {
namespace {

/// The image of the first mapped file. Those before it stand for code that lies in no mapping.
constexpr ImageId kFirstImage = kGuestImage + 1;
/// A function's ID is its index in its file plus this times its image's ID.
constexpr FunctionId kFunctionsPerImage = 1U << 16;
constexpr SpaceId kUserSpace = 1;

}  // namespace

Bytes read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  return {std::istreambuf_iterator<char>(file), {}};
}

Bytes read_binary(const std::string& path) { return read_file(FIXTURES "/symfs/" + path); }

SparseFile file_of(ByteView bytes) {
  SparseFile file(bytes.size());
  file.supply(0, {bytes.begin(), bytes.end()});
  return file;
}

SymbolTable read_symbol_table(const Bytes& binary, const Bytes* debug) {
  const SparseFile file = file_of(binary);
  const SparseFile debug_file = file_of(debug != nullptr ? *debug : ByteView{});
  const auto debug_elf = Elf::parse(debug_file);
  return {Elf::parse(file).value(), debug_elf ? &*debug_elf : nullptr};
}

void extend(Path& path, Step step) {
  if (step.start == step.end) return;
  if (!path.empty() && path.back().tid == step.tid && path.back().end == step.start) {
    path.back().end = step.end;
  } else {
    path.push_back(step);
  }
}

void Machine::map(uint64_t address, Bytes bytes) {
  files_.push_back({.start = address, .size = bytes.size(), .offset = 0, .bytes = std::move(bytes)});
}

void Machine::map(uint64_t address, const std::vector<Function>& functions) {
  MappedFile file{.start = address};
  for (const Function& function : functions) {
    const auto index = static_cast<uint32_t>(file.bounds.size());
    file.bounds.push_back(
        {.offset = static_cast<uint32_t>(file.bytes.size()), .function = index, .frame = index});
    file.names.push_back(function.name);
    for (const uint32_t opcode : function.opcodes) {
      for (unsigned shift = 0; shift < 32; shift += 8)
        file.bytes.push_back(static_cast<uint8_t>(opcode >> shift));
    }
  }
  file.size = file.bytes.size();
  files_.push_back(std::move(file));
}

void Machine::map_binary(const std::string& path, uint64_t bias) {
  const Bytes bytes = read_binary(path);
  const SparseFile whole_file = file_of(bytes);
  const Elf elf = Elf::parse(whole_file).value();
  const ElfSegment text = *std::ranges::find(elf.segments(), true, &ElfSegment::executable);
  const SymbolTable symbols(elf, nullptr);
  MappedFile file{text.address + bias, text.file_size, text.offset, bytes, symbols.bounds()};
  for (uint32_t index = 0; index < file.bounds.size(); ++index) file.names.push_back(symbols.name(index));
  files_.push_back(std::move(file));
}

const Machine::MappedFile* Machine::file_at(uint64_t address) const {
  const auto found = std::find_if(files_.rbegin(), files_.rend(),
                                  [&](const MappedFile& file) { return address - file.start < file.size; });
  return found == files_.rend() ? nullptr : &*found;
}

size_t Machine::read(uint64_t address, std::span<uint8_t> out) const {
  const MappedFile* file = file_at(address);
  if (file == nullptr) return 0;
  const size_t count = std::min<size_t>(out.size(), file->start + file->size - address);
  std::memcpy(out.data(), file->bytes.data() + file->to_file_offset(address), count);
  return count;
}

uint64_t Machine::address_of(const std::string& function) const {
  for (const MappedFile& file : files_) {
    for (size_t index = 0; index < file.names.size(); ++index) {
      if (file.names[index] == function) return file.to_address(file.bounds[index].offset);
    }
  }
  throw std::runtime_error("no function " + function);
}

std::string Machine::function_at(uint64_t address) const {
  const MappedFile& file = *file_at(address);
  const auto next =
      std::ranges::upper_bound(file.bounds, file.to_file_offset(address), {}, &FunctionBound::offset);
  return file.names[std::prev(next)->function];
}

std::vector<uint64_t> Machine::function_addresses() const {
  std::vector<uint64_t> addresses;
  for (const MappedFile& file : files_) {
    for (size_t index = 0; index < file.bounds.size(); ++index) {
      if (!file.names[index].empty()) addresses.push_back(file.to_address(file.bounds[index].offset));
    }
  }
  return addresses;
}

class Machine::Host {
 public:
  Host(const Machine& machine, ByteView trace, DecodeOptions options)
      : machine_(machine),
        trace_(trace),
        options_(options),
        images_(kFirstImage + machine.files_.size()),
        spaces_(make_address_spaces()),
        system_(machine.units, {}, spaces_, images_) {}

  Decoded decode() {
    StackPrinter printer([this](FunctionId function) { return function_name(function); });
    for (uint32_t piece = 0; piece * options_.piece_bytes < trace_.size(); ++piece) {
      const EtmOutput output = decode_piece(piece, std::nullopt);
      add_counts(output);
      add_slices(output);
      if (options_.stacks) printer.add_piece(piece, output);
    }
    decoded_.stacks = printer.print_stacks();
    if (options_.axis) {
      const auto replay = [this](uint32_t piece, const ReplayRequest& request) {
        return decode_piece(piece, request).replay;
      };
      printer.print_replay(*options_.axis, replay, decoded_);
    }
    return decoded_;
  }

 private:
  AddressSpaces make_address_spaces() const {
    std::vector<Task> tasks;
    tasks.reserve(machine_.threads.size());
    for (const int32_t tid : machine_.threads)
      tasks.push_back({.tid = tid, .pid = kThread, .space = kUserSpace});
    std::vector<MappingEvent> mappings;
    mappings.reserve(machine_.files_.size());
    for (const MappedFile& file : machine_.files_) {
      mappings.push_back({.space = bit(file.start, 63) ? kKernelSpace : kUserSpace,
                          .start = file.start,
                          .end = file.start + file.size,
                          .offset = file.offset,
                          .image = static_cast<ImageId>(kFirstImage + mappings.size())});
    }
    return {std::vector<AddressSpaceOrigin>(kUserSpace + 1), tasks, mappings};
  }

  /// Decodes the piece as often as it takes: until the decoder suits the trace and has all the code.
  EtmOutput decode_piece(uint32_t piece, const std::optional<ReplayRequest>& replay) {
    const size_t origin = piece * options_.piece_bytes;
    const Span span{.size = static_cast<double>(std::min(options_.piece_bytes, trace_.size() - origin)),
                    .offset_in_segment = static_cast<double>(origin),
                    .cpu = 0,
                    .tid = kThread,
                    .sink = options_.framed ? 0 : Span::kUnframed,
                    .offset = static_cast<double>(origin)};
    PieceRequest request{.aggregates = {.names = {"targets"}}};
    if (options_.cycles) request.aggregates.names.emplace_back("blocks");
    EtmOptions etm_options{.stacks = options_.stacks,
                           .ranges = options_.ranges,
                           .force_opencsd = options_.opencsd,
                           .replay = replay};
    if (options_.gap_locations) etm_options.locations.sought = LocationRequest::Sought::kGaps;

    while (true) {
      try {
        EtmPieceDecoder decoder(system_, request, etm_options);
        feed_span(decoder, span, trace_, options_.chunk_bytes);
        if (images_.wanted().empty()) return std::move(decoder.finish());
      } catch (const NeedsOpenCsd&) {
        decoded_.used_opencsd = true;
        etm_options.force_opencsd = true;
      }
      supply_wanted_code();
    }
  }

  void supply_wanted_code() {
    constexpr size_t kPageBytes = size_t{1} << Images::kPageBits;
    for (const auto [image, page] : images_.wanted()) {
      if (image < kFirstImage) {
        images_.describe(image, {});
        continue;
      }
      const MappedFile& file = file_of_image(image);
      if (page == ImageRequest::kDescription) {
        images_.describe(image, {.code_size = file.bytes.size(),
                                 .first_function = image * kFunctionsPerImage,
                                 .functions = FunctionBounds(file.bounds)});
      } else {
        const ByteView rest = ByteView(file.bytes).subspan(static_cast<size_t>(page) * kPageBytes);
        const ByteView bytes = rest.first(std::min(rest.size(), kPageBytes));
        images_.supply_page(image, static_cast<uint32_t>(page), {bytes.begin(), bytes.end()});
      }
    }
  }

  void add_counts(const EtmOutput& output) {
    for (const FunctionCount& count : output.profile) {
      decoded_.profile[function_name(count.function)] += static_cast<uint64_t>(count.instructions);
    }
    for (const Gap& gap : output.gaps.rows()) decoded_.gaps[gap.kind] += static_cast<uint64_t>(gap.count);
    std::ranges::copy(output.locations.rows(), std::back_inserter(decoded_.gap_locations));
    ByteCounts::columns(
        [&](const char* /*name*/, auto count) { decoded_.bytes.*count += output.bytes.*count; });
    for (const BranchTargetRow& row : output.aggregates.targets.rows()) {
      const uint64_t branch = to_address(row.image, row.offset);
      const uint64_t target = to_address(row.target_image, row.target_offset);
      decoded_.targets[{branch, target}] += static_cast<uint64_t>(row.count);
    }
    for (const BlockRow& row : output.aggregates.blocks.rows()) {
      if (row.timed_runs > 0) decoded_.block_cycles[to_address(row.image, row.offset)] += row.cycles;
    }
  }

  void add_slices(const EtmOutput& output) {
    size_t range = 0;
    for (const ThreadSlice& slice : output.slices) {
      decoded_.exceptions += static_cast<uint64_t>(slice.exceptions);
      decoded_.cycles += static_cast<uint64_t>(slice.cycles);
      for (; range < slice.ranges_end; ++range) {
        extend(decoded_.paths[slice.cpu], {slice.tid, output.ranges[range].start, output.ranges[range].end});
      }
    }
  }

  const MappedFile& file_of_image(ImageId image) const { return machine_.files_[image - kFirstImage]; }

  /// Returns zero for missing code.
  uint64_t to_address(ImageId image, uint64_t offset) const {
    return image < kFirstImage ? 0 : file_of_image(image).to_address(offset);
  }

  std::string function_name(FunctionId id) const {
    // These are in the order of Pause.
    constexpr std::array kPauseNames{"",        "[untraced]", "[call]", "[interrupt]",
                                     "[fault]", "[no code]",  "[off]",  "[gap]"};
    if (is_pause(id)) return kPauseNames.at(id - kFirstPause);
    // An image without symbols counts as one function, whose ID is that of the image.
    if (id < kFunctionsPerImage) return id < kFirstImage ? "[missing]" : "[code]";
    return file_of_image(id / kFunctionsPerImage).names[id % kFunctionsPerImage];
  }

  const Machine& machine_;
  ByteView trace_;
  DecodeOptions options_;
  Images images_;
  AddressSpaces spaces_;
  EtmSystem system_;
  Decoded decoded_;
};

Decoded Machine::decode(ByteView trace, DecodeOptions options) const {
  return Host(*this, trace, options).decode();
}

}  // namespace sightline::test
