#include "core/sources/spe/sample_aggregator.h"

namespace sightline {
namespace {

constexpr size_t kMaxHeld = size_t{1} << 19;

/// A counter has 16 bits.
uint32_t cycles_of(const SpeRecord& record, SpeField counter) {
  return static_cast<uint32_t>(record.get(counter));
}

/// Whether each holds cannot be predicted, so it is a factor and no branch.
void add_to(SampleSums& sums, const Amounts& own) {
  const auto count = [&](bool holds, size_t counter, size_t cycles_counter, double cycles) {
    const double factor = static_cast<int>(holds);
    sums[counter] += factor;
    sums[cycles_counter] += factor * cycles;
  };
  sums[kSamples] += 1;
  sums[kTotalLatency] += own.latency;
  sums[kExecution] += own.execution();
  sums[kIssue] += own.issue;
  sums[kTranslation] += own.translation;
  sums[kLoads] += static_cast<int>(own.is(trait::kLoad));
  sums[kStores] += static_cast<int>(own.is(trait::kStore));
  sums[kBranches] += static_cast<int>(own.is(trait::kBranch));
  sums[kNotTaken] += static_cast<int>(own.has(spe_event::kNotTaken));
  sums[kAtomics] += static_cast<int>(own.is(trait::kAtomic | trait::kExclusive));
  sums[kMispredicts] += static_cast<int>(own.has(spe_event::kMispredicted));
  count(own.has(spe_event::kTlbWalk), kTlbWalks, kWalkLatency, own.translation);
  count(own.is(trait::kLoad), kLevelLoads + own.level, kLevelExecution + own.level, own.execution());
}

void add_site(Aggregate<SiteRow>& sites, const PlacedRecord& sample, uint64_t offset, const Amounts& own) {
  SiteRow& site =
      sites.row_of({sample.image, offset}, [&] { return SiteRow{sample.image, sample.function, offset}; });
  site.traits |= own.traits;
  add_to(site.sums, own);
}

std::array<uint32_t, SiteHistograms::kParts> parts_of(const Amounts& own) {
  const auto latency = static_cast<uint32_t>(own.latency);
  const auto issue = static_cast<uint32_t>(own.issue);
  const auto translation = static_cast<uint32_t>(own.translation);
  return {latency, issue, translation, latency - std::min(latency, issue + translation),
          static_cast<uint32_t>(own.execution())};
}

bool is_mishap(const PlacedRecord& sample) {
  constexpr uint64_t kSlowing = 1U << spe_event::kTlbWalk | 1U << spe_event::kMispredicted;
  return (sample.record.get(kEvents) & kSlowing) != 0 || sample.level == MemoryLevel::kDram ||
         sample.level == MemoryLevel::kRemote;
}

std::array<uint64_t, 2> byte_mask(uint32_t from, uint32_t until) {
  const auto below = [](uint32_t end, uint32_t base) {
    return end <= base ? 0 : end - base >= 64 ? ~uint64_t{0} : (uint64_t{1} << (end - base)) - 1;
  };
  return {below(until, 0) & ~below(from, 0), below(until, 64) & ~below(from, 64)};
}

uint32_t index_among(const std::vector<uint64_t>& starts, uint64_t value) {
  return static_cast<uint32_t>(
      std::max<ptrdiff_t>(1, std::ranges::upper_bound(starts, value) - starts.begin()) - 1);
}

}  // namespace

bool SampleAggregator::passes(const SampleFilter& filter, const PlacedRecord& sample) {
  const SpeRecord& record = sample.record;
  const auto any_or_empty = [](const auto& list, auto holds) {
    return list.empty() || std::ranges::any_of(list, holds);
  };
  const bool has_data = record.has(kDataVirtual);
  return (filter.traits == 0 || (filter.traits & traits_of(record)) != 0) &&
         (filter.levels == 0 || bit(filter.levels, static_cast<unsigned>(sample.level))) &&
         (record.events() & filter.events) == filter.events &&
         cycles_of(record, kLatency) >= filter.min_latency &&
         any_or_empty(
             filter.addresses,
             [&](const Interval& range) { return has_data && range.contains(record.data_address()); }) &&
         any_or_empty(filter.code,
                      [&](const ImageRange& range) {
                        return range.contains(sample.image,
                                              images_.file_offset(sample.image, sample.mapped_offset));
                      }) &&
         (filter.objects.empty() || (has_data && [&] {
            const DataPlace place = place_of(sample, access_of(sample));
            return std::ranges::any_of(filter.objects, [&](const ImageRange& range) {
              return range.contains(place.image, place.object);
            });
          }()));
}

void SampleAggregator::add(const PlacedRecord& sample) {
  if (request_.names.size() == 1 && watches_ && !is_watched(sample.record)) return;
  const SpeRecord& record = sample.record;
  const auto cycles = [&](SpeField counter) { return static_cast<int32_t>(cycles_of(record, counter)); };
  const Amounts own{traits_of(record),
                    static_cast<uint16_t>(record.events()),
                    static_cast<uint16_t>(sample.level),
                    cycles(kLatency),
                    cycles(kIssueLatency),
                    cycles(kTranslationLatency)};
  if (aggregates_.mishaps.enabled && is_mishap(sample))
    add_site(aggregates_.mishaps, sample, images_.file_offset(sample.image, sample.mapped_offset), own);
  if (needs_code_) add_code(sample, own);
  if (needs_address_) add_address(sample, own);
  if (needs_place_ && sample.record.has(kDataVirtual)) add_place(sample, own);
}

bool SampleAggregator::is_watched(const SpeRecord& record) const {
  const uint64_t line = record.data_address() >> request_.line_bits << request_.line_bits;
  return record.has(kDataVirtual) && std::ranges::binary_search(request_.watched_lines, line);
}

Access SampleAggregator::access_of(const PlacedRecord& sample) {
  const Image* image = images_.find(sample.image);
  const uint64_t offset = images_.file_offset(sample.image, sample.mapped_offset);
  const ByteView code =
      image != nullptr && offset < image->code_size ? images_.code(sample.image, offset) : ByteView{};
  Access access = code.size() >= 4 ? decode_access(load<uint32_t>(code.data())) : Access{};
  const uint32_t traits = traits_of(sample.record);
  // Of a predicated vector we know neither which lanes were active, nor where a gather's others lie.
  if ((traits & (trait::kSve | trait::kGather | trait::kPredicated)) == trait::kSve)
    access.size = 4U << bits(sample.record.get(kOperation), 6, 4);
  access.size = std::max(access.size, 1U);
  access.updates |= (traits & trait::kAtomic) != 0;
  return access;
}

DataPlace SampleAggregator::place_of(const PlacedRecord& sample, const Access& access) {
  if (sample.tid != data_tid_ || !data_view_.valid.contains(sample.lookup_time))
    data_view_ = data_spaces_.view(data_tid_ = sample.tid, sample.lookup_time);
  DataPlace place = locate_data(sample.view, data_view_, images_, sample.record.data_address());
  if (place.image == kUnknownImage && access.on_stack) place.object = DataPlace::kStack;
  return place;
}

void SampleAggregator::add_code(const PlacedRecord& sample, const Amounts& own) {
  const SpeRecord& record = sample.record;
  const uint32_t traits = own.traits;
  const uint64_t offset = images_.file_offset(sample.image, sample.mapped_offset);
  if (aggregates_.sites.enabled || aggregates_.site_buckets.enabled) {
    held_.add({sample.image, sample.function, offset}, own);
    if (held_.size() == kMaxHeld) add_held();
  }
  if (aggregates_.kinds.enabled)
    aggregates_.kinds.add(
        {traits, record.events(), 1, static_cast<double>(own.latency), static_cast<double>(own.execution())});
  const bool is_target = aggregates_.targets.enabled && (traits & trait::kIndirect) != 0;
  const bool is_jump = aggregates_.jumps.enabled && own.is(trait::kBranch) && !own.has(spe_event::kNotTaken);
  if ((is_target || is_jump) && record.has(kTarget)) {
    const uint64_t target = record.instruction_address(kTarget);
    const Mapping& mapping = sample.view.mapping_at(target);
    const uint64_t target_offset =
        images_.file_offset(mapping.image, target - mapping.start + mapping.offset);
    const TargetRow row{
        sample.image, mapping.image, offset, target_offset, 1, own.has(spe_event::kMispredicted) ? 1.0 : 0.0};
    if (is_target) aggregates_.targets.add(row);
    if (is_jump) aggregates_.jumps.add(row);
  }
}

void SampleAggregator::add_held() {
  held_.drain([&](const auto& site, std::span<const Amounts> samples) {
    if (aggregates_.sites.enabled) {
      SiteRow row{site.image, site.function, site.offset};
      for (const Amounts& own : samples) {
        row.traits |= own.traits;
        add_to(row.sums, own);
      }
      aggregates_.sites.add(row);
    }
    if (!aggregates_.site_buckets.enabled) return;
    for (const Amounts& own : samples) aggregates_.site_buckets.add(parts_of(own));
    aggregates_.site_buckets.end_site(site.image, site.offset);
  });
}

void SampleAggregator::add_address(const PlacedRecord& sample, const Amounts& own) {
  const SpeRecord& record = sample.record;
  const double execution = own.execution();
  if (aggregates_.latencies.enabled && own.is(trait::kLoad)) {
    aggregates_.latencies.add({.level = sample.level,
                               .bucket = latency_bucket(static_cast<uint32_t>(own.latency)),
                               .count = 1,
                               .latency = static_cast<double>(own.latency)});
    aggregates_.latencies.add({.level = sample.level,
                               .bucket = latency_bucket(static_cast<uint32_t>(own.execution())),
                               .execution_count = 1,
                               .execution = execution});
  }
  if (aggregates_.nodes.enabled && own.is(trait::kLoad)) {
    const double block = record.has(kDataPhysical)
                             ? static_cast<double>(record.physical_address() >> request_.block_bits)
                             : -1;
    NodeRow& row = aggregates_.nodes.row_of(NodeRow::key_of(sample.cpu, block, sample.level),
                                            [&] { return NodeRow{sample.cpu, block, sample.level}; });
    add_to(row.sums, own);
  }
  if (!record.has(kDataVirtual)) return;
  const uint64_t address = record.data_address();
  if (aggregates_.extents.enabled) aggregates_.extents.add({address, address, sample.time, sample.time, 1});
  if (aggregates_.heat.enabled)
    aggregates_.heat.add({index_among(request_.heat_rows, address),
                          index_among(request_.heat_columns, sample.time), 1, execution});
}

void SampleAggregator::add_place(const PlacedRecord& sample, const Amounts& own) {
  const SpeRecord& record = sample.record;
  const uint64_t address = record.data_address();
  const uint32_t line_size = 1U << request_.line_bits;
  const auto start = static_cast<uint32_t>(address & (line_size - 1));
  const uint64_t line = address - start;
  const Access access = access_of(sample);
  const DataPlace place = place_of(sample, access);
  const bool writes = own.is(trait::kStore) || access.updates;
  const double execution = own.execution();
  const bool in_kernel = bit(address, 63);
  const int32_t pid = in_kernel ? -1 : sample.view.pid;
  // A thread that no record names has no space, and must not be taken for the kernel or for another such
  // thread.
  const SpaceId space = in_kernel                           ? kKernelSpace
                        : sample.view.space != kKernelSpace ? sample.view.space
                                                            : ~static_cast<SpaceId>(std::max(pid, 0));

  if (aggregates_.data.enabled) {
    DataRow& row = aggregates_.data.row_of({place.image, place.object},
                                           [&] { return DataRow{place.image, place.object}; });
    add_to(row.sums, own);
  }
  if (aggregates_.pages.enabled) {
    const uint64_t page = address >> request_.page_bits << request_.page_bits;
    PageRow& row = aggregates_.pages.row_of(
        {page, space}, [&] { return PageRow{space, pid, place.image, place.object, page}; });
    row.note(place.image, place.object);
    add_to(row.sums, own);
  }
  if (watches_ && is_watched(record)) {
    const uint64_t offset = images_.file_offset(sample.image, sample.mapped_offset);
    const double written = writes ? 1 : 0;
    if (aggregates_.accesses.enabled)
      aggregates_.accesses.add(
          {space, sample.tid, sample.image, access.size, address, offset, 1, written, execution});
    if (aggregates_.line_sites.enabled)
      aggregates_.line_sites.add({space, -1, sample.image, 0, line, offset, 1, written, execution});
  }
  if (!aggregates_.lines.enabled) return;
  LineRow row{space, pid, sample.tid, place.image, line};
  if (place.link_address != DataPlace::kNoAddress) row.link_line = place.link_address - start;
  if (record.has(kDataPhysical)) {
    row.physical = record.physical_address() & ~uint64_t{line_size - 1};
    row.rank = (writes ? uint64_t{1} << 63 : 0) | sample.time >> 1 | 1;
  }
  (writes ? row.written_bytes : row.read_bytes) = byte_mask(start, std::min(line_size, start + access.size));
  row.lowest_cpu = row.highest_cpu = sample.cpu;
  row.samples = 1;
  row.latency = own.latency;
  row.execution = execution;
  row.writes = writes ? 1 : 0;
  row.atomics = own.is(trait::kAtomic | trait::kExclusive) || access.updates ? 1 : 0;
  row.atomic_execution = row.atomics * execution;
  const LineTransfer transfer = sample.sources.transfer_of(record);
  row.peer_loads = transfer == LineTransfer::kFromPeer ? 1 : 0;
  row.probable_transfers = transfer == LineTransfer::kProbable ? 1 : 0;
  row.transfer_execution = transfer == LineTransfer::kNone ? 0 : execution;
  row.remote_execution = sample.level == MemoryLevel::kRemote ? execution : 0;
  aggregates_.lines.add(row);
}

}  // namespace sightline
