// Writes plain structs to a buffer of bytes, and reads them back. A record here is any such struct, and not
// one of perf's. The bytes only ever pass between instances of the same WebAssembly module, such as from a
// worker to the thread that merges results, so the structs are copied as they lie in memory.

#pragma once

#include <stdexcept>

#include "core/base/bytes.h"

namespace sightline {

template <class T>
void append_record(Bytes& out, const T& record) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&record);
  out.insert(out.end(), bytes, bytes + sizeof(T));
}

/// Appends the records without their count.
template <class T>
void append_records(Bytes& out, const std::vector<T>& records) {
  const ByteView bytes = bytes_of(records);
  out.insert(out.end(), bytes.begin(), bytes.end());
}

/// Reads a record from the front of `records`, and removes the record's bytes from that view.
template <class T>
T take_record(ByteView& records) {
  if (records.size() < sizeof(T)) throw std::length_error("a record is cut short");
  const T record = load<T>(records.data());
  records = records.subspan(sizeof(T));
  return record;
}

}  // namespace sightline
