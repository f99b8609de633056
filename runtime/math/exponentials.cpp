#include "runtime/math/formulas.hpp"

namespace weft::math {

Value exp(Value x) { return call(Routine::Exp, x); }
Value erf(Value x) { return call(Routine::Erf, x); }
Value sigmoid(Value x) {
  const Value e = exp(-fabs(x));
  return where(x < 0, e, 1) / (1 + e);
}

}  // namespace weft::math
