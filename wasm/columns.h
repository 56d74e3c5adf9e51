// Tables cross the boundary as objects of typed arrays, one for each of a row type's `columns`.
#pragma once

#include <emscripten/val.h>

#include <array>
#include <type_traits>
#include <vector>

#include "core/base/bytes.h"

namespace sightline::wasm {

using emscripten::val;

/// The number type of a field. A field that is an array has that many numbers for each row.
template <class Field>
struct Element {
  using Type = Field;
  static constexpr size_t kCount = 1;
};
template <class Field>
  requires std::is_enum_v<Field>
struct Element<Field> {
  using Type = std::underlying_type_t<Field>;
  static constexpr size_t kCount = 1;
};
template <class Item, size_t kLength>
struct Element<std::array<Item, kLength>> {
  using Type = Item;
  static constexpr size_t kCount = kLength;
};

/// Valid until memory grows.
template <class T>
val view_of(const T* items, size_t count) {
  return val(emscripten::typed_memory_view(count, items));
}

template <class T>
val to_array(const std::vector<T>& items) {
  return view_of(items.data(), items.size()).template call<val>("slice");
}

template <class T>
std::vector<T> from_array(const val& array) {
  std::vector<T> items(array["length"].as<size_t>());
  view_of(items.data(), items.size()).template call<void>("set", array);
  return items;
}

template <class Row>
val to_table(const std::vector<Row>& rows) {
  val table = val::object();
  Row::columns([&]<class Field>(const char* name, Field Row::* member) {
    using Number = typename Element<Field>::Type;
    constexpr size_t kWidth = Element<Field>::kCount;
    std::vector<Number> column(rows.size() * kWidth);
    for (size_t row = 0; row < rows.size(); ++row)
      std::memcpy(&column[row * kWidth], &(rows[row].*member), sizeof(Field));
    table.set(name, to_array(column));
  });
  return table;
}

/// The columns can also be plain arrays.
template <class Row>
std::vector<Row> from_table(const val& table) {
  std::vector<Row> rows;
  Row::columns([&]<class Field>(const char* name, Field Row::* member) {
    const auto column = from_array<typename Element<Field>::Type>(table[name]);
    rows.resize(std::max(rows.size(), column.size()));
    for (size_t row = 0; row < column.size(); ++row) rows[row].*member = static_cast<Field>(column[row]);
  });
  return rows;
}

}  // namespace sightline::wasm
