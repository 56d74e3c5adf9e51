// Converts values between C++ and JavaScript, and spells out their TypeScript types, so that the type check
// fails if TypeScript does not follow a change in C++. A function that is bound (exposed to JavaScript with
// Emscripten's Embind) takes an `Input<T>` or returns an `Output<T>`, and Emscripten's --emit-tsd then
// declares that value with the type that `Conversion<T>` gives. This file covers the simple types; tables.h
// and objects.h cover the others. Embind's `val` is a handle to any JavaScript value.

#pragma once

#include <emscripten/bind.h>
#include <emscripten/val.h>

#include <algorithm>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace sightline::wasm {

using emscripten::val;

/// A value can have a looser type on its way into C++ than on its way out, such as any array of numbers.
enum class Direction : uint8_t { kInput, kOutput };

/// A specialization has `read` (from JavaScript), `write` (to JavaScript) or both, and `type`, which returns
/// the TypeScript type. This primary template serves the empty marker types, such as `OneOf`, that do nothing
/// but name a TypeScript type. Functions that run only a few times are marked `minsize`, because they are
/// instantiated for many types and would bloat the module.
template <class T>
struct Conversion {
  [[clang::minsize]] static std::string type(Direction /*direction*/) { return T::typescript(); }
};

/// A JavaScript value that stands for a `T`. Using the class is enough to tell Embind its TypeScript type.
template <class T, Direction kDirection>
class Typed : public val {
 public:
  explicit Typed(const val& value) : val(value) {
    // Mentioning the member instantiates it, so that it is initialized when the module starts.
    static_cast<void>(kIsRegistered);
  }

  T read() const { return Conversion<T>::read(*this); }

 private:
  [[clang::minsize]] static bool register_with_embind() {
    const std::string type = Conversion<T>::type(kDirection);
    emscripten::register_type<Typed>(type.c_str());
    return true;
  }

  static inline const bool kIsRegistered = register_with_embind();
};

template <class T>
using Input = Typed<T, Direction::kInput>;
template <class T>
using Output = Typed<T, Direction::kOutput>;

template <class T>
Output<T> to_js(const T& value) {
  return Output<T>(Conversion<T>::write(value));
}

/// A string literal as a template argument.
template <size_t kSize>
struct Literal {
  constexpr Literal(const char (&literal)[kSize]) { std::copy_n(literal, kSize, text); }
  char text[kSize]{};
};

/// Marks a value with a TypeScript type that is written by hand, such as the name of a bound class.
template <Literal kType>
struct TypeScript {
  [[clang::minsize]] static std::string typescript() { return kType.text; }
};

/// Marks a value that has one of several types.
template <class First, class... Others>
struct OneOf {
  [[clang::minsize]] static std::string typescript() {
    std::string type = Conversion<First>::type(Direction::kOutput);
    (type.append(" | ").append(Conversion<Others>::type(Direction::kOutput)), ...);
    return type;
  }
};

template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

/// The arithmetic type as which a scalar passes to and from JavaScript. An enumerator passes as its number.
template <Scalar T>
using Arithmetic =
    std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>, std::type_identity<T>>::type;

template <Scalar T>
struct Conversion<T> {
  static T read(const val& value) { return static_cast<T>(value.as<Arithmetic<T>>()); }
  static val write(T value) { return val(static_cast<Arithmetic<T>>(value)); }
  static const char* type(Direction /*direction*/) {
    if (std::is_same_v<T, bool>) return "boolean";
    return std::is_integral_v<Arithmetic<T>> && sizeof(T) == sizeof(uint64_t) ? "bigint" : "number";
  }
};

template <>
struct Conversion<std::string> {
  static std::string read(const val& value) { return value.as<std::string>(); }
  static val write(const std::string& text) { return val(text); }
  static const char* type(Direction /*direction*/) { return "string"; }
};

/// A value that has been converted already can be a part of a larger value, such as an object.
template <class T>
struct Conversion<Output<T>> {
  static val write(const val& value) { return value; }
  [[clang::minsize]] static std::string type(Direction direction) { return Conversion<T>::type(direction); }
};

template <class T>
struct Conversion<std::optional<T>> {
  static std::optional<T> read(const val& value) {
    if (value.isUndefined()) return std::nullopt;
    return Conversion<T>::read(value);
  }
  static val write(const std::optional<T>& value) {
    return value ? Conversion<T>::write(*value) : val::undefined();
  }
  [[clang::minsize]] static std::string type(Direction direction) {
    return std::string(Conversion<T>::type(direction)) + " | undefined";
  }
};

/// A vector is an ordinary array, unless tables.h has a more compact form for it.
template <class T>
struct Conversion<std::vector<T>> {
  static std::vector<T> read(const val& array) {
    std::vector<T> items;
    for (const val& item : emscripten::vecFromJSArray<val>(array)) items.push_back(Conversion<T>::read(item));
    return items;
  }
  static val write(const std::vector<T>& items) {
    val array = val::array();
    for (const T& item : items) array.call<void>("push", Conversion<T>::write(item));
    return array;
  }
  [[clang::minsize]] static std::string type(Direction direction) {
    const std::string array = direction == Direction::kInput ? "ReadonlyArray<" : "Array<";
    return array + Conversion<T>::type(direction) + ">";
  }
};

}  // namespace sightline::wasm
