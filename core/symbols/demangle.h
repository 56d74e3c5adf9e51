// Turns the mangled name of a C++ function or variable into the name that its programmer knows.

#pragma once

#include <string>
#include <string_view>

namespace sightline {

/// Returns a name that is not mangled, or cannot be demangled, as it is. A suffix such as `@plt` or
/// `@GLIBCXX_3.4` is kept.
std::string demangle(std::string_view name);

}  // namespace sightline
