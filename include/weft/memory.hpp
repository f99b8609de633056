#pragma once

// Where the elements of tensors and the temporaries of evaluations come from.

#include <cstdint>

#ifdef __GLIBCXX__
// <memory_resource> would slow every build, and a program that defines a resource includes it anyway.
namespace std::pmr {
class memory_resource;
}
#else
#include <memory_resource>
#endif

namespace weft {

/// The resource that new tensors and temporaries use, in every thread.
[[nodiscard]] std::pmr::memory_resource* get_memory_resource() noexcept;
/// Returns the previous resource. Null stands for the default one. Each block goes back to the resource that gave it,
/// which must therefore outlive the tensors made while it was set, and their views and expressions.
std::pmr::memory_resource* set_memory_resource(std::pmr::memory_resource* resource) noexcept;
/// It keeps freed blocks for reuse, up to `pool_limit()`.
[[nodiscard]] std::pmr::memory_resource* default_memory_resource() noexcept;

/// The bytes of the freed large blocks that the default resource holds.
[[nodiscard]] std::int64_t pooled_bytes();
[[nodiscard]] std::int64_t pool_limit();
void set_pool_limit(std::int64_t bytes);
/// Gives the pooled blocks back to the system.
void release_pooled_memory();

}  // namespace weft
