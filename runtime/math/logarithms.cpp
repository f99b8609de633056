#include "runtime/math/formulas.hpp"

namespace weft::math {

Value log(Value x) { return call(Routine::Log, x); }
Value log1p(Value x) { return call(Routine::Log1p, x); }
Value logaddexp(Value x, Value y) { return pick_greater(x, y) + log1p(exp(where(x == y, 0, -fabs(x - y)))); }

}  // namespace weft::math
