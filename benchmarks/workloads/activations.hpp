#pragma once

// What several workloads share, from primitives.

#include <weft/weft.hpp>

namespace bench {

auto gelu(const weft::Expression auto& x) {
  return 0.5 * x * (1 + tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
}

auto row_softmax(const weft::Expression auto& x) {
  const auto e = exp(x - max(x, -1, weft::keepdims));
  return e / sum(e, -1, weft::keepdims);
}

}  // namespace bench
