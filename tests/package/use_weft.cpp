#include "use_weft.hpp"

#include <cmath>
#include <limits>

#include <weft/weft.hpp>

const char* use_weft() {
  const weft::Tensor<float> a = {1, 2, 3};
  const weft::Tensor<float> b = {4, 5, 6};
  if (item(sum(2 * a + b * b)) != 89) return "a wrong sum";

  // Either would fail if fast-math had reached the libraries.
  const weft::Tensor<float> edges = {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::min()};
  if (!std::isnan(item(max(edges)))) return "NaN was lost";
  if (std::fpclassify(eval(edges / 4)(1)) != FP_SUBNORMAL) return "a subnormal was flushed to zero";

  try {
    eval(a + edges);
    return "no ShapeError was thrown";
  } catch (const weft::ShapeError&) {
    const weft::Stats stats = weft::stats();
    if (stats.compiled > 0 && stats.interpreted == 0) return "compiled";
    if (stats.compiled == 0 && stats.interpreted > 0) return "interpreted";
    return "neither all compiled nor all interpreted";
  }
}
