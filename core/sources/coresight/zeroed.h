#pragma once

#include <cstdlib>
#include <new>

namespace sightline {

/// A base for what holds OpenCSD's objects. Their constructors leave members unset that are read later, such
/// as the count of unseen speculative elements, on which a cancel packet then loops for seconds.
struct Zeroed {
  static void* operator new(size_t size) {
    void* memory = std::calloc(1, size);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }
  static void operator delete(void* memory) { std::free(memory); }
};

}  // namespace sightline
