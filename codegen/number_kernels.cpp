#include "codegen/number_kernels.hpp"

#include <algorithm>

namespace weft::codegen {

void number_kernels(LoopPlan& plan) {
  constexpr double least_share = 1.0 / 16;
  const auto weight_of = [](const Nest& nest) {
    return nest.call && nest.call->routine == graph::Routine::CheckIndex ? 0 : nest.work.estimate();
  };
  double heaviest = 0;
  for (const Nest& nest : plan.nests) heaviest = std::max(heaviest, weight_of(nest));
  int passes = 0;
  for (Nest& nest : plan.nests) {
    nest.is_pass = weight_of(nest) >= least_share * heaviest;
    passes += nest.is_pass ? 1 : 0;
    nest.kernel = std::max(passes - 1, 0);
  }
}

}  // namespace weft::codegen
