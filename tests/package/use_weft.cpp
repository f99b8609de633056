#include "use_weft.hpp"

#include <cmath>
#include <limits>

#include <weft/weft.hpp>

const char* use_weft() {
  const weft::Tensor<float> a = {1, 2, 3};
  const weft::Tensor<float> b = {4, 5, 6};
  if (item(sum(2 * a + b * b)) != 89) return "a wrong sum";

  // Its kernel calls SLEEF, which a precompiled one must be linked with.
  if (std::abs(item(sum(sin(a))) - 1.8919F) > 1e-3F) return "a wrong sine";

  // Either would fail if fast-math had reached the libraries.
  const weft::Tensor<float> edges = {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::min()};
  if (!std::isnan(item(max(edges)))) return "NaN was lost";
  if (std::fpclassify(eval(edges / 4)(1)) != FP_SUBNORMAL) return "a subnormal was flushed to zero";

  try {
    eval(a + edges);
    return "no ShapeError was thrown";
  } catch (const weft::ShapeError&) {
    const weft::Stats stats = weft::stats();
    if (stats.precompiled > 0 && stats.compiled == 0 && stats.interpreted == 0) {
      return weft::has_compiler() ? "precompiled, beside the compiler" : "precompiled";
    }
    if (stats.compiled > 0 && stats.interpreted == 0) return "compiled";
    if (stats.compiled == 0 && stats.interpreted > 0) return "interpreted";
    return "not all run in one way";
  }
}
