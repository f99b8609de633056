#include "runtime/math/formulas.hpp"

namespace weft::math {

Value sinh(Value x) { return call(Routine::Sinh, x); }
Value cosh(Value x) { return call(Routine::Cosh, x); }
Value tanh(Value x) { return call(Routine::Tanh, x); }
Value asinh(Value x) { return call(Routine::Asinh, x); }
Value acosh(Value x) { return call(Routine::Acosh, x); }

}  // namespace weft::math
