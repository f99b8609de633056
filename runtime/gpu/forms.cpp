#include "runtime/gpu/forms.hpp"

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"

namespace weft::runtime::gpu {

void require_distinct_elements(const Layout& target) {
  if (may_overlap_itself(target))
    throw DeviceError("assign: on a GPU, a target's elements must not overlap each other");
}

}  // namespace weft::runtime::gpu
