// Passes plain JavaScript objects to and from C++, with TypeScript types that follow from the C++. An object
// that comes from JavaScript is read into a struct whose members are listed in `kMembers`. An object that
// goes to JavaScript is built by `object`.
//
// `Conversion<T>` has `read` (from JavaScript), `write` (to JavaScript) and `type`, which spells out the
// TypeScript type. A marker type has no data, and only spells out a type in `typescript()`. `val` is Embind's
// handle to a JavaScript value, `Output<T>` is a `val` that is declared with the type of `T`, and `Literal`
// is a string as a template argument.

#pragma once

#include <tuple>
#include <utility>

#include "wasm/tables.h"

namespace sightline::wasm {

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;

/// Appends one property to the TypeScript type of an object.
[[gnu::noinline]] inline void declare_property(std::string& object, const char* name, bool is_optional,
                                               std::string_view type) {
  object.append(name).append(is_optional ? "?: " : ": ").append(type).append("; ");
}

/// One member of a struct, with its name in JavaScript.
template <class Struct, class Value>
struct Member {
  const char* name;
  Value Struct::* pointer;
  /// Whether JavaScript may leave the property out. The member then keeps its default.
  bool is_optional = kIsOptional<Value>;

  [[clang::minsize]] void read(const val& object, Struct& into) const {
    const val value = object[name];
    if (!is_optional || !value.isUndefined()) into.*pointer = Conversion<Value>::read(value);
  }

  [[clang::minsize]] void declare(std::string& object) const {
    declare_property(object, name, is_optional, Conversion<Value>::type(Direction::kInput));
  }
};

/// Specialize this as a tuple with a `Member` for every member of a struct that JavaScript passes in.
template <class Struct>
constexpr std::tuple<> kMembers;

template <class Struct>
constexpr size_t kListedMemberCount = std::tuple_size_v<decltype(kMembers<Struct>)>;

/// Converts to anything. C++ cannot list a struct's members, but initializers of this type can count them.
struct AnyInitializer {
  template <class T>
  operator T() const;
};

/// Whether the struct can be initialized from this many values, which means that it has at least so many
/// members.
template <class Struct, size_t... kIndexes>
constexpr bool accepts_initializers(std::index_sequence<kIndexes...> /*indexes*/) {
  return requires { Struct{(static_cast<void>(kIndexes), AnyInitializer{})...}; };
}

template <class Struct>
  requires(kListedMemberCount<Struct> > 0)
struct Conversion<Struct> {
  static_assert(accepts_initializers<Struct>(std::make_index_sequence<kListedMemberCount<Struct>>()) &&
                    !accepts_initializers<Struct>(std::make_index_sequence<kListedMemberCount<Struct> + 1>()),
                "kMembers must list every member of the struct");

  [[clang::minsize]] static Struct read(const val& object) {
    Struct result;
    std::apply([&](const auto&... members) { (members.read(object, result), ...); }, kMembers<Struct>);
    return result;
  }

  [[clang::minsize]] static std::string type(Direction /*direction*/) {
    // NOLINTNEXTLINE(misc-const-correctness): it stays unchanged only for an object without properties.
    std::string object = "{ ";
    std::apply([&](const auto&... members) { (members.declare(object), ...); }, kMembers<Struct>);
    return object + "}";
  }
};

/// One property of an object that goes out. An empty `std::optional` leaves the property out.
template <Literal kName, class Value>
struct Property {
  val value;

  [[clang::minsize]] void write(val& object) const {
    if (!value.isUndefined()) object.set(static_cast<const char*>(kName.text), value);
  }

  [[clang::minsize]] static void declare(std::string& object) {
    declare_property(object, kName.text, kIsOptional<Value>, Conversion<Value>::type(Direction::kOutput));
  }
};

template <Literal kName, class Value>
Property<kName, Value> property(const Value& value) {
  return {Conversion<Value>::write(value)};
}

/// Marks a value as an object with these properties.
template <class... Properties>
struct Object {
  [[clang::minsize]] static std::string typescript() {
    // NOLINTNEXTLINE(misc-const-correctness): it stays unchanged only for an object without properties.
    std::string object = "{ ";
    (Properties::declare(object), ...);
    return object + "}";
  }
};

/// Builds an object, as in `object(property<"size">(size), property<"rows">(rows))`.
template <class... Properties>
[[clang::minsize]] Output<Object<Properties...>> object(const Properties&... properties) {
  val result = val::object();
  (properties.write(result), ...);
  return Output<Object<Properties...>>(result);
}

/// One JavaScript object that has the properties of two C++ values.
template <class First, class Second>
struct Merged {
  First first;
  Second second;
};

template <class First, class Second>
struct Conversion<Merged<First, Second>> {
  static Merged<First, Second> read(const val& object) {
    return {Conversion<First>::read(object), Conversion<Second>::read(object)};
  }
  [[clang::minsize]] static std::string type(Direction direction) {
    return Conversion<First>::type(direction) + " & " + Conversion<Second>::type(direction);
  }
};

/// Adds the properties of `second` to `first`, and returns `first`.
template <class First, class Second>
Output<Merged<First, Second>> merge(const Output<First>& first, const Output<Second>& second) {
  const val& target = first;
  const val& source = second;
  return Output<Merged<First, Second>>(val::global("Object").call<val>("assign", target, source));
}

}  // namespace sightline::wasm
