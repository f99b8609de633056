#include "codegen/number_kernels.hpp"

#include <algorithm>

namespace weft::codegen {

void number_kernels(LoopPlan& plan) {
  constexpr double least_share = 1.0 / 16;
  double heaviest = 0;
  for (const Nest& nest : plan.nests) heaviest = std::max(heaviest, nest.work.estimate());
  int passes = 0;
  for (Nest& nest : plan.nests) {
    nest.is_pass = nest.work.estimate() >= least_share * heaviest;
    passes += nest.is_pass ? 1 : 0;
    nest.kernel = std::max(passes - 1, 0);
  }
}

}  // namespace weft::codegen
