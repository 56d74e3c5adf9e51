// What is tallied by data address. A `space` is the process that the address belongs to, or the kernel.
#pragma once

#include "core/aggregates/sample_sums.h"
#include "core/base/flat_map.h"
#include "core/symbols/data_places.h"

namespace sightline {

/// One bucket of two histograms of the loads from one level: by total latency, and by execution latency.
struct LatencyRow {
  MemoryLevel level = MemoryLevel::kUnknown;
  uint32_t bucket = 0;
  double count = 0, latency = 0;
  double execution_count = 0, execution = 0;

  AggregateKey key() const { return {static_cast<uint64_t>(level), bucket}; }
  void merge(const LatencyRow& other) {
    count += other.count;
    latency += other.latency;
    execution_count += other.execution_count;
    execution += other.execution;
  }

  static void columns(auto&& column) {
    column("level", &LatencyRow::level);
    column("bucket", &LatencyRow::bucket);
    column("count", &LatencyRow::count);
    column("latency", &LatencyRow::latency);
    column("executionCount", &LatencyRow::execution_count);
    column("execution", &LatencyRow::execution);
  }
};

/// One thread's use of one cache line, of up to 128 bytes.
struct LineRow {
  SpaceId space = 0;
  int32_t pid = -1, tid = -1;
  ImageId image = 0;
  uint64_t line = 0;
  uint64_t link_line = DataPlace::kNoAddress;
  /// The physical line, if any, of the access with the highest `rank`: the last write, else the last read. A
  /// page that a child has copied on write is then its own.
  uint64_t physical = 0, rank = 0;
  std::array<uint64_t, 2> read_bytes{}, written_bytes{};
  int32_t lowest_cpu = -1, highest_cpu = -1;
  double samples = 0, latency = 0, execution = 0, writes = 0, atomics = 0, atomic_execution = 0;
  /// The samples of each kind of LineTransfer, and the execution latency of both kinds together.
  double peer_loads = 0, probable_transfers = 0, transfer_execution = 0;
  /// Of the loads from another socket.
  double remote_execution = 0;

  AggregateKey key() const { return {line, pair_key(space, static_cast<uint32_t>(tid))}; }
  double cost() const { return execution + samples; }
  void merge(const LineRow& other) {
    if (std::tie(other.rank, other.physical) > std::tie(rank, physical))
      std::tie(rank, physical) = std::tie(other.rank, other.physical);
    if (other.link_line < link_line) std::tie(image, link_line) = std::tie(other.image, other.link_line);
    for (const size_t half : {0, 1}) {
      read_bytes[half] |= other.read_bytes[half];
      written_bytes[half] |= other.written_bytes[half];
    }
    lowest_cpu = std::min(lowest_cpu, other.lowest_cpu);
    highest_cpu = std::max(highest_cpu, other.highest_cpu);
    samples += other.samples;
    latency += other.latency;
    execution += other.execution;
    writes += other.writes;
    atomics += other.atomics;
    atomic_execution += other.atomic_execution;
    peer_loads += other.peer_loads;
    probable_transfers += other.probable_transfers;
    transfer_execution += other.transfer_execution;
    remote_execution += other.remote_execution;
  }

  static void columns(auto&& column) {
    column("space", &LineRow::space);
    column("pid", &LineRow::pid);
    column("tid", &LineRow::tid);
    column("image", &LineRow::image);
    column("line", &LineRow::line);
    column("linkLine", &LineRow::link_line);
    column("physical", &LineRow::physical);
    column("rank", &LineRow::rank);
    column("readBytes", &LineRow::read_bytes);
    column("writtenBytes", &LineRow::written_bytes);
    column("lowestCpu", &LineRow::lowest_cpu);
    column("highestCpu", &LineRow::highest_cpu);
    column("samples", &LineRow::samples);
    column("latency", &LineRow::latency);
    column("execution", &LineRow::execution);
    column("writes", &LineRow::writes);
    column("atomics", &LineRow::atomics);
    column("atomicExecution", &LineRow::atomic_execution);
    column("peerLoads", &LineRow::peer_loads);
    column("probableTransfers", &LineRow::probable_transfers);
    column("transferExecution", &LineRow::transfer_execution);
    column("remoteExecution", &LineRow::remote_execution);
  }
};

/// One thread's accesses by one instruction to one address of a watched line.
struct AccessRow {
  SpaceId space = 0;
  int32_t tid = -1;
  ImageId image = 0;
  uint32_t size = 0;
  uint64_t address = 0, offset = 0;
  double count = 0, writes = 0, execution = 0;

  // No image is so large that its offset reaches the bits of the ID.
  AggregateKey key() const {
    return {address, pair_key(space, static_cast<uint32_t>(tid)), offset ^ uint64_t{image} << 40};
  }
  void merge(const AccessRow& other) {
    size = std::max(size, other.size);
    count += other.count;
    writes += other.writes;
    execution += other.execution;
  }

  static void columns(auto&& column) {
    column("space", &AccessRow::space);
    column("tid", &AccessRow::tid);
    column("image", &AccessRow::image);
    column("size", &AccessRow::size);
    column("address", &AccessRow::address);
    column("offset", &AccessRow::offset);
    column("count", &AccessRow::count);
    column("writes", &AccessRow::writes);
    column("execution", &AccessRow::execution);
  }
};

struct PageRow {
  SpaceId space = 0;
  int32_t pid = -1;
  ImageId image = 0;
  uint32_t object = DataPlace::kNoObject;  ///< the first that was accessed
  uint64_t page = 0;
  SampleSums sums{};
  uint8_t several = 0;

  AggregateKey key() const { return {page, space}; }
  double cost() const { return sums[kExecution] + sums[kSamples]; }
  void merge(const PageRow& other) {
    several |= other.several;
    note(other.image, other.object);
    add_each(sums, other.sums);
  }
  void note(ImageId other_image, uint32_t other_object) {
    several |= other_object != object ? 1 : 0;
    if (std::tie(other_object, image) < std::tie(object, other_image))
      std::tie(image, object) = std::tie(other_image, other_object);
  }

  static void columns(auto&& column) {
    column("pid", &PageRow::pid);
    column("image", &PageRow::image);
    column("object", &PageRow::object);
    column("several", &PageRow::several);
    column("page", &PageRow::page);
    column("sums", &PageRow::sums);
  }
};

/// The accesses to one variable, or to the rest of one mapping.
struct DataRow {
  ImageId image = 0;
  uint32_t object = DataPlace::kNoObject;
  SampleSums sums{};

  AggregateKey key() const { return {image, object}; }
  void merge(const DataRow& other) { add_each(sums, other.sums); }

  static void columns(auto&& column) {
    column("image", &DataRow::image);
    column("object", &DataRow::object);
    column("sums", &DataRow::sums);
  }
};

/// The loads of one CPU from one level and one block of physical memory. The block is -1 without a physical
/// address.
struct NodeRow {
  int32_t cpu = -1;
  double block = -1;
  MemoryLevel level = MemoryLevel::kUnknown;
  SampleSums sums{};

  static AggregateKey key_of(int32_t cpu, double block, MemoryLevel level) {
    return {static_cast<uint32_t>(cpu), static_cast<uint64_t>(block + 1), static_cast<uint64_t>(level)};
  }
  AggregateKey key() const { return key_of(cpu, block, level); }
  void merge(const NodeRow& other) { add_each(sums, other.sums); }

  static void columns(auto&& column) {
    column("cpu", &NodeRow::cpu);
    column("block", &NodeRow::block);
    column("level", &NodeRow::level);
    column("sums", &NodeRow::sums);
  }
};

/// Which addresses are in use within one large chunk, and when. The heat map's axes are laid out from these.
struct ExtentRow {
  static constexpr unsigned kChunkBits = 24;

  uint64_t lowest = 0, highest = 0;
  Time first = 0, last = 0;
  double count = 0;

  AggregateKey key() const { return {lowest >> kChunkBits}; }
  void merge(const ExtentRow& other) {
    *this = {std::min(lowest, other.lowest), std::max(highest, other.highest), std::min(first, other.first),
             std::max(last, other.last), count + other.count};
  }

  static void columns(auto&& column) {
    column("lowest", &ExtentRow::lowest);
    column("highest", &ExtentRow::highest);
    column("first", &ExtentRow::first);
    column("last", &ExtentRow::last);
    column("count", &ExtentRow::count);
  }
};

struct HeatRow {
  uint32_t row = 0, column = 0;
  double count = 0, execution = 0;

  AggregateKey key() const { return {row, column}; }
  void merge(const HeatRow& other) {
    count += other.count;
    execution += other.execution;
  }

  static void columns(auto&& column) {
    column("row", &HeatRow::row);
    column("column", &HeatRow::column);
    column("count", &HeatRow::count);
    column("execution", &HeatRow::execution);
  }
};

}  // namespace sightline
