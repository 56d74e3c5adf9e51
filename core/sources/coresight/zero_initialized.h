// A base class that makes `new` fill an object with zeros before its constructor runs. Whatever holds objects
// of the OpenCSD library needs it, because their constructors leave members unset that are read later. One is
// the count of unseen speculative elements, on which a cancel packet would then loop for seconds.

#pragma once

#include <cstdlib>
#include <new>

namespace sightline {

struct ZeroInitialized {
  static void* operator new(size_t size) {
    void* memory = std::calloc(1, size);
    if (memory == nullptr) throw std::bad_alloc();
    return memory;
  }
  static void operator delete(void* memory) { std::free(memory); }
};

}  // namespace sightline
