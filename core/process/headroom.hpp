#pragma once

#include <cstddef>

namespace weft::runtime {

/// Whether `threads` threads could now get `bytes` in all from malloc and for their stacks, if need be once weft's pool
/// is emptied. Ask before calling a library that cannot survive a failed allocation. It sees the limits that make an
/// allocation fail (RLIMIT_AS, RLIMIT_DATA, strict overcommit), and reserves nothing.
[[nodiscard]] bool has_headroom(std::size_t bytes, int threads = 1) noexcept;

}  // namespace weft::runtime
