// Demangles the names of symbols with the C++ runtime's own demangler for the Itanium C++ ABI.

#include "core/symbols/demangle.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace sightline {

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return std::string(name);
  // The demangler rejects a name that has a symbol version or "@plt" appended.
  const size_t suffix_start = std::min(name.find('@'), name.size());
  const std::string mangled(name.substr(0, suffix_start));
  const std::unique_ptr<char, decltype(&std::free)> demangled(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), std::free);
  if (!demangled) return std::string(name);
  return demangled.get() + std::string(name.substr(suffix_start));
}

}  // namespace sightline
