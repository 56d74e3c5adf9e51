#include "core/sources/coresight/block_graph.h"

#include <limits>

namespace sightline {
namespace {

Transfer transfer_when_taken(Exit exit, bool leaves_function) {
  switch (exit) {
    case Exit::kJump:
      return leaves_function ? Transfer::kJump : Transfer::kNone;
    case Exit::kCall:
    case Exit::kIndirectCall:
      return Transfer::kCall;
    case Exit::kIndirectJump:
      return Transfer::kIndirectJump;
    case Exit::kReturn:
      return Transfer::kReturn;
    default:
      return Transfer::kNone;
  }
}

uint64_t successor(const Block& block, bool taken) {
  return uint64_t{block.offset} + block.size + static_cast<uint64_t>(int64_t{taken ? block.jump : 0});
}

}  // namespace

Region& BlockGraph::open_region(const Mapping& mapping) {
  if (mapping.extent >= regions_.size()) regions_.resize(mapping.extent + 1);
  auto& slot = regions_[mapping.extent];
  if (!slot) slot = std::make_unique<Region>();
  Region& region = *slot;
  region.id = mapping.image;
  region.image = images_.find(mapping.image);
  if (region.image != nullptr) {
    region.file_offset = mapping.offset + region.image->bias;
    const uint64_t in_file = region.image->code_size - std::min(region.file_offset, region.image->code_size);
    region.size = static_cast<uint32_t>(
        std::min<uint64_t>({mapping.size, in_file, std::numeric_limits<int32_t>::max()}));
    region.pages.resize((region.size >> Region::kPageBits) + 1);
  }
  region.missing.region = &region;
  region.missing.target = target_at(region, region.size);
  return region;
}

Target BlockGraph::target_at(const Region& region, uint64_t offset) {
  if (offset >= region.size) return {.frame = region.id | kOpaque, .shapeless = true};
  const FunctionBounds& functions = region.image->functions;
  if (functions.empty()) return {.frame = region.id, .shapeless = true};
  const uint32_t index = functions.index_at(region.file_offset + offset);
  const FunctionBound& bound = functions[index];
  return {
      .frame = region.image->first_function + bound.frame,
      .is_entry = bound.shapeless == 0 && bound.frame == index && bound.offset == region.file_offset + offset,
      .shapeless = bound.shapeless != 0};
}

size_t BlockGraph::read(const Region& region, uint64_t offset, std::span<uint8_t> out) {
  size_t done = 0;
  while (done < out.size() && offset + done < region.size) {
    const ByteView code = images_.code(region.id, region.file_offset + offset + done);
    const size_t count =
        std::min({code.size(), out.size() - done, static_cast<size_t>(region.size - offset - done)});
    if (count == 0) break;
    std::copy_n(code.begin(), count, out.subspan(done).begin());
    done += count;
  }
  return done;
}

Block& BlockGraph::decode(Region& region, uint32_t offset) {
  std::array<uint8_t, 64> window{};
  uint32_t end = offset;
  Branch branch;
  while (branch.exit == Exit::kNone && region.size - end >= 4) {
    const size_t count = read(region, end, window);
    if (count < 4) return region.missing;  // the page is on its way
    for (size_t at = 0; at + 4 <= count && branch.exit == Exit::kNone; at += 4, end += 4) {
      branch = classify_a64(load<uint32_t>(window.data() + at), waits_are_branches_);
    }
  }
  if (end == offset) return region.missing;

  const bool is_direct = branch.exit == Exit::kJump || branch.exit == Exit::kCall;
  Block& block = add(region, offset, end - offset, (end - offset) / 4,
                     {branch.exit, is_direct ? branch.displacement - 4 : 0});
  auto& page = region.pages[offset >> Region::kPageBits];
  if (!page) page = std::make_unique<Region::Page>();
  (*page)[bits(offset, Region::kPageBits - 1, 2)] = &block;
  return block;
}

Block& BlockGraph::add(Region& region, uint32_t offset, uint32_t size, uint32_t instructions, Ending ending) {
  Block& block = blocks_.emplace_back(Block{.instructions = instructions,
                                            .offset = offset,
                                            .size = size,
                                            .jump = ending.jump,
                                            .exit = ending.exit,
                                            .target = target_at(region, offset),
                                            .region = &region});
  const FunctionBounds& functions = region.image->functions;
  const uint64_t start = region.file_offset + offset;
  block.spans_functions = !functions.empty() && functions.end_of(functions.index_at(start)) < start + size;

  const Frame last_frame = target_at(region, offset + size - 1).frame;
  for (const bool taken : {false, true}) {
    const bool leaves_function = target_at(region, successor(block, taken)).frame != last_frame;
    const Transfer transfer = taken ? transfer_when_taken(block.exit, leaves_function) : Transfer::kNone;
    block.transfers[taken] = transfer;
    block.detours[taken] = Block::kUnlinked | Block::kAlways;
    if (leaves_function || block.spans_functions || transfer != Transfer::kNone)
      block.detours[taken] |= Block::kMovesStack;
    if (taken && block.links()) block.detours[taken] |= Block::kPushesReturn;
  }
  return block;
}

void BlockGraph::link(Block& block, bool taken) {
  Block& next = block_at(*block.region, successor(block, taken));
  if (!next.ends_in_atom()) return;
  block.next[taken] = &next;
  block.detours[taken] &= ~Block::kUnlinked;
}

void BlockGraph::begin_piece() {
  constexpr size_t kBlockBudget = size_t{1} << 20;
  strides_.settle();
  if (blocks_.size() > kBlockBudget) {
    strides_.clear();
    regions_.clear();
    blocks_.clear();
  }
  for (Block& block : blocks_) block.hits = {};
}

std::vector<FunctionCount> BlockGraph::profile() {
  FlatMap<uint64_t> totals;
  for (const Block& block : blocks()) {
    const uint64_t hits = block.hits[0] + block.hits[1];
    if (hits == 0) continue;
    const Image& image = *block.region->image;
    if (image.functions.empty()) {
      totals[block.region->id] += hits * block.instructions;
      continue;
    }
    for_each_function(block, [&](const FunctionBound& bound, uint64_t, uint32_t, uint32_t instructions) {
      if (instructions != 0) totals[image.first_function + bound.function] += hits * instructions;
    });
  }
  std::vector<FunctionCount> profile;
  totals.for_each([&](uint64_t function, uint64_t total) {
    profile.push_back({static_cast<FunctionId>(function), static_cast<double>(total)});
  });
  std::ranges::sort(profile, {}, &FunctionCount::function);
  return profile;
}

}  // namespace sightline
