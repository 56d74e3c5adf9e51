// Bulk data crosses between C++ and JavaScript without an object for each item. A vector of numbers becomes a
// typed array. A vector of rows becomes a table: an object with one typed array for each of the fields that
// the row type lists in its static function `columns`. That function calls its argument with the name and the
// member pointer of each field.
//
// `Conversion<T>` has `read` (from JavaScript), `write` (to JavaScript) and `type`, which spells out the
// TypeScript type. `val` is Embind's handle to a JavaScript value, and `Arithmetic<T>` is `T` or, for an
// enum, its underlying type.

#pragma once

#include <array>
#include <cstring>
#include <span>

#include "wasm/conversion.h"

namespace sightline::wasm {

/// Returns a typed array over WebAssembly memory. It is valid only until that memory grows.
template <class Number>
val memory_view(std::span<Number> numbers) {
  return val(emscripten::typed_memory_view(numbers.size(), numbers.data()));
}

/// Returns a typed array that has its own memory.
template <class Number>
val copy_to_typed_array(std::span<Number> numbers) {
  return memory_view(numbers).template call<val>("slice");
}

template <class Number>
constexpr const char* typed_array_name() {
  if (std::is_same_v<Number, uint8_t>) return "Uint8Array";
  if (std::is_same_v<Number, uint16_t>) return "Uint16Array";
  if (std::is_same_v<Number, int32_t>) return "Int32Array";
  if (std::is_same_v<Number, uint32_t>) return "Uint32Array";
  if (std::is_same_v<Number, uint64_t>) return "BigUint64Array";
  if (std::is_same_v<Number, double>) return "Float64Array";
  return nullptr;
}

template <Scalar Number>
struct Conversion<std::vector<Number>> {
  static_assert(typed_array_name<Number>() != nullptr, "typed_array_name must know this type");

  [[gnu::noinline]] static std::vector<Number> read(const val& array) {
    std::vector<Number> numbers(array["length"].as<size_t>());
    memory_view(std::span(numbers)).template call<void>("set", array);
    return numbers;
  }
  [[gnu::noinline]] static val write(const std::vector<Number>& numbers) {
    return copy_to_typed_array(std::span(numbers));
  }
  static const char* type(Direction direction) {
    if (direction == Direction::kOutput) return typed_array_name<Number>();
    return std::is_same_v<Number, uint64_t> ? "ArrayLike<bigint>" : "ArrayLike<number>";
  }
};

/// How a field of a row is stored in its column: as `kWidth` values of type `Number`.
template <class Field>
struct ColumnLayout {
  using Number = Arithmetic<Field>;
  static constexpr size_t kWidth = 1;
};
template <class Item, size_t kLength>
struct ColumnLayout<std::array<Item, kLength>> {
  using Number = Item;
  static constexpr size_t kWidth = kLength;
};

/// Appends one column to the TypeScript type of a table. A column with several numbers for each row gets a
/// `width` in its type only, by which `RowOf` in web/core/columns.ts recognizes such a column.
[[gnu::noinline]] inline void declare_column(std::string& table, const char* name, const char* array,
                                             size_t width) {
  table.append(name).append(": ").append(array);
  if (width != 1) table.append(" & { width?: ").append(std::to_string(width)).append(" }");
  table.append("; ");
}

/// This visitor serves only to test whether a type has `columns`.
struct IgnoreColumn {
  void operator()(const char* /*name*/, auto /*member*/) const {}
};

template <class T>
concept TableRow = requires { T::columns(IgnoreColumn{}); };

/// Where one field lies in the memory of a vector of rows, in bytes. The functions that copy columns are
/// given a FieldPosition, and not the row type, so that all tables share their code.
struct FieldPosition {
  size_t row_size = 0;
  size_t offset = 0;
};

template <class Row, class Field>
FieldPosition position_of(Field Row::* member) {
  const Row row{};
  const auto* start = reinterpret_cast<const std::byte*>(&row);
  const auto* field = reinterpret_cast<const std::byte*>(&(row.*member));
  return {.row_size = sizeof(Row), .offset = static_cast<size_t>(field - start)};
}

[[gnu::noinline]] inline size_t column_length(const val& table, const char* name) {
  return table[name]["length"].as<size_t>();
}

template <class Number>
[[gnu::noinline]] void read_column(const val& table, const char* name, std::byte* rows, FieldPosition field) {
  const std::vector<Number> column = Conversion<std::vector<Number>>::read(table[name]);
  for (size_t row = 0; row < column.size(); ++row) {
    std::memcpy(rows + row * field.row_size + field.offset, &column[row], sizeof(Number));
  }
}

template <class Number, size_t kWidth>
[[gnu::noinline]] void write_column(val& table, const char* name, std::span<const std::byte> rows,
                                    FieldPosition field) {
  const size_t row_count = rows.size() / field.row_size;
  std::vector<Number> column(row_count * kWidth);
  for (size_t row = 0; row < row_count; ++row) {
    std::memcpy(&column[row * kWidth], &rows[row * field.row_size + field.offset], kWidth * sizeof(Number));
  }
  table.set(name, Conversion<std::vector<Number>>::write(column));
}

template <TableRow Row>
struct Conversion<std::vector<Row>> {
  [[gnu::noinline]] static std::vector<Row> read(const val& table) {
    size_t row_count = 0;
    Row::columns([&](const char* name, auto /*member*/) {
      row_count = std::max(row_count, column_length(table, name));
    });
    std::vector<Row> rows(row_count);
    std::byte* const memory = std::as_writable_bytes(std::span(rows)).data();
    Row::columns([&]<class Field>(const char* name, Field Row::* member) {
      read_column<Arithmetic<Field>>(table, name, memory, position_of(member));
    });
    return rows;
  }

  [[gnu::noinline]] static val write(const std::vector<Row>& rows) {
    val table = val::object();
    const std::span<const std::byte> memory = std::as_bytes(std::span(rows));
    Row::columns([&]<class Field>(const char* name, Field Row::* member) {
      using Layout = ColumnLayout<Field>;
      write_column<typename Layout::Number, Layout::kWidth>(table, name, memory, position_of(member));
    });
    return table;
  }

  [[clang::minsize]] static std::string type(Direction direction) {
    std::string table = "{ ";
    Row::columns([&]<class Field>(const char* name, Field Row::* /*member*/) {
      using Layout = ColumnLayout<Field>;
      declare_column(table, name, Conversion<std::vector<typename Layout::Number>>::type(direction),
                     Layout::kWidth);
    });
    return table + "}";
  }
};

}  // namespace sightline::wasm
