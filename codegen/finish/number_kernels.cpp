#include "codegen/finish/number_kernels.hpp"

#include <algorithm>
#include <utility>

#include "runtime/calls/calls.hpp"

namespace weft::codegen {

void number_kernels(LoopPlan& plan) {
  constexpr double least_share = 1.0 / 16;
  const auto weight_of = [](const Nest& nest) {
    return nest.call && nest.call->callee == calls::check_index ? 0 : nest.work.estimate();
  };
  double heaviest = 0;
  for (const Nest& nest : plan.nests) heaviest = std::max(heaviest, weight_of(nest));
  int passes = 0;
  ArrayId filled = absent;
  for (Nest& nest : plan.nests) {
    nest.is_pass = weight_of(nest) >= least_share * heaviest;
    ArrayId written = absent;  // A nest's last access is a store.
    for_each_access(nest, [&](const Access& access) { written = access.array; });
    if (nest.repetition != nullptr) written = absent;  // But a repeated step has stores of its own.
    if (nest.is_pass && (std::exchange(filled, written) != written || written == absent)) ++passes;
    nest.kernel = std::max(passes - 1, 0);
  }
}

}  // namespace weft::codegen
