#include "runtime/aot/kernel_table.hpp"

#include <fmt/format.h>

#include "core/process/bytes.hpp"
#include "runtime/gpu/run.hpp"

namespace weft::runtime {

std::string refusal_of(const KernelTable& table) {
  if (table.version == kernel_version()) return {};
  return fmt::format("the kernels in {:?} are from weft {}, and this is weft {}; compile them again", table.name,
                     table.version, kernel_version());
}

std::shared_ptr<Plan> plan_of(const KernelEntry& entry, std::string_view& rest) {
  auto plan = std::make_shared<Plan>();
  rest = {entry.bytes, entry.byte_count};
  take_bytes(rest, plan->program);
  plan->origin = Origin::precompiled;
  plan->target = portable_target(static_cast<Target::Isa>(entry.isa));
  if (plan->target.is_gpu()) {
    gpu::prepare(*plan);
  } else {
    plan->functions.assign(entry.functions, entry.functions + plan->program.launches.size());
  }
  return plan;
}

}  // namespace weft::runtime
