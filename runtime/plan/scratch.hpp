#pragma once

#include "core/storage/memory.hpp"

namespace weft::runtime {

/// For tests, which put guard pages around it: while this is not null, each run of a kernel takes its scratch from
/// there, on whichever thread it runs, and not from that thread's own block.
void set_scratch_resource(Resource* resource) noexcept;

}  // namespace weft::runtime
