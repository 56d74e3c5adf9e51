// A base class that makes `new` fill an object with zeros before its constructor runs. Every class that holds
// a packet processor or decoder of OpenCSD, the library that decodes CoreSight trace, needs this base. Their
// constructors leave members unset that are read later. For example, with garbage in OpenCSD's count of
// unseen speculative elements, one Cancel packet makes OpenCSD loop for seconds.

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
