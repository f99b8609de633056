#include "runtime/gpu/forms.hpp"

#include <fmt/format.h>

#include <weft/error.hpp>

#include "runtime/storage/overlap.hpp"

namespace weft::runtime::gpu {

void require_distinct_elements(const Layout& target) {
  if (may_overlap_itself(target))
    throw DeviceError("assign: on a GPU, a target's elements must not overlap each other");
}

void throw_no_gpu_form(std::string_view op) {
  throw DeviceError(fmt::format("{}: it has no GPU form; copy its operand with to(Device::cpu()) first", op));
}

}  // namespace weft::runtime::gpu
