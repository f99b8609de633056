#include "runtime/math/formulas.hpp"

namespace weft::math {

Value sin(Value x) { return call(Routine::Sin, x); }
Value cos(Value x) { return call(Routine::Cos, x); }

}  // namespace weft::math
