// Plain structs as bytes. Every instance of the core has the same layout.
#pragma once

#include <stdexcept>

#include "core/base/bytes.h"

namespace sightline {

template <class T>
void put(Bytes& out, const T& item) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&item);
  out.insert(out.end(), bytes, bytes + sizeof(T));
}

template <class T>
void put_all(Bytes& out, const std::vector<T>& items) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(items.data());
  out.insert(out.end(), bytes, bytes + items.size() * sizeof(T));
}

/// Takes an item off the front of `records`.
template <class T>
T take(ByteView& records) {
  if (records.size() < sizeof(T)) throw std::length_error("a record is cut short");
  const T value = load<T>(records.data());
  records = records.subspan(sizeof(T));
  return value;
}

}  // namespace sightline
