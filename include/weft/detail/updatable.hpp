#pragma once

#include <weft/detail/stored.hpp>

namespace weft::detail {

/// The compound assignments of a class whose `write_update(source)` writes in place. `Reference` is how it is passed.
template <class Reference>
class Updatable {
#define WEFT_COMPOUND(symbol, op)                                             \
  template <Operand X>                                                        \
  friend Reference operator symbol(Updated<Reference> left, const X& right) { \
    return update(left, make_expression<Op::op>(left.target, right));         \
  }
  WEFT_COMPOUND(+=, Add)
  WEFT_COMPOUND(-=, Subtract)
  WEFT_COMPOUND(*=, Multiply)
  WEFT_COMPOUND(/=, Divide)
  WEFT_COMPOUND(%=, Remainder)
  WEFT_COMPOUND(<<=, LeftShift)
  WEFT_COMPOUND(>>=, RightShift)
  WEFT_COMPOUND(&=, BitwiseAnd)
  WEFT_COMPOUND(|=, BitwiseOr)
  WEFT_COMPOUND(^=, BitwiseXor)
#undef WEFT_COMPOUND

  template <class Result>
  static Reference update(Updated<Reference> left, const Result& result) {
    left.target.write_update({result, left.site});
    return left.target;
  }
};

}  // namespace weft::detail
