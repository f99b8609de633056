#pragma once

#include <cstdint>

namespace bench {

/// How often this thread has called malloc or its kin, directly or through operator new.
std::int64_t allocation_count();

}  // namespace bench
