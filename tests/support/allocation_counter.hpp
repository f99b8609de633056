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

// NOLINTBEGIN(bugprone-reserved-identifier,misc-definitions-in-headers)
extern "C" {
#if WEFT_TEST_HAS_ASAN

// AddressSanitizer has replaced malloc and operator new already, and calls this from both.
void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*bytes*/) {
  ++weft::testing::allocation_count;
}

#else

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t bytes);
void* __libc_realloc(void* block, std::size_t bytes);
void* __libc_memalign(std::size_t alignment, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  ++weft::testing::allocation_count;
  return __libc_malloc(bytes);
}
void* calloc(std::size_t count, std::size_t bytes) noexcept {
  ++weft::testing::allocation_count;
  return __libc_calloc(count, bytes);
}
void* realloc(void* block, std::size_t bytes) noexcept {
  ++weft::testing::allocation_count;
  return __libc_realloc(block, bytes);
}
void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  ++weft::testing::allocation_count;
  return __libc_memalign(alignment, bytes);
}
int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  *block = aligned_alloc(alignment, bytes);
  return *block != nullptr ? 0 : ENOMEM;
}

#endif
}
// NOLINTEND(bugprone-reserved-identifier,misc-definitions-in-headers)
