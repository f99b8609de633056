#pragma once

// Counts a thread's calls to the malloc family, and so to operator new. It replaces malloc, so only one file of a
// program may include it.

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "tests/support/sanitizer.hpp"

namespace weft::testing {

inline thread_local std::int64_t allocation_count = 0;

template <class Work>
std::int64_t allocations_made_by(Work&& work) {
  const std::int64_t before = allocation_count;
  work();
  return allocation_count - before;
}

}  // namespace weft::testing

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {
#if WEFT_TEST_HAS_ASAN

// AddressSanitizer has replaced malloc and operator new already, and calls this from both.
void __sanitizer_malloc_hook(const volatile void* /*ptr*/, std::size_t /*size*/) { ++weft::testing::allocation_count; }

#else

void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t nmemb, std::size_t size);
void* __libc_realloc(void* ptr, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++weft::testing::allocation_count;
  return __libc_malloc(size);
}
void* calloc(std::size_t nmemb, std::size_t size) noexcept {
  ++weft::testing::allocation_count;
  return __libc_calloc(nmemb, size);
}
void* realloc(void* ptr, std::size_t size) noexcept {
  ++weft::testing::allocation_count;
  return __libc_realloc(ptr, size);
}
void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++weft::testing::allocation_count;
  return __libc_memalign(alignment, size);
}
int posix_memalign(void** memptr, std::size_t alignment, std::size_t size) noexcept {
  *memptr = aligned_alloc(alignment, size);
  return *memptr != nullptr ? 0 : ENOMEM;
}

#endif
}
// NOLINTEND(misc-definitions-in-headers)
