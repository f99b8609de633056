#pragma once

// The compound assignments, for the classes that write elements.

#include <weft/detail/capture.hpp>

namespace weft::detail {

/// The left side of a compound assignment. The conversion to it learns the caller's line.
template <class Reference>
struct Updated {
  Updated(Reference updated, Site caller = Site::current()) : target(static_cast<Reference>(updated)), site(caller) {}
  Reference target;
  Site site;
};

/// For a tensor or a view, which is passed as a `Reference`. Its friend `write_update(target, source)` writes in place,
/// and never changes the shape.
template <class Reference>
class Updatable {
#define WEFT_COMPOUND(compound, symbol, op)                                            \
  template <Operand X>                                                                 \
  friend Reference operator compound(Updated<Reference> left, X&& right) {             \
    const auto result = make_expression<Op::op>(left.target, static_cast<X&&>(right)); \
    write_update(left.target, {result, left.site});                                    \
    return left.target;                                                                \
  }
  WEFT_FOR_EACH_COMPOUND(WEFT_COMPOUND)
#undef WEFT_COMPOUND
};

/// For picked elements, which can be written until they are given a name: in NumPy, `part = x[ids]` is a copy. `Self`
/// has a member `update<op>(right, site)`.
template <class Self>
class UpdatableUntilNamed {
 public:
#define WEFT_COMPOUND(compound, symbol, op)                                                                           \
  template <Operand X>                                                                                                \
  friend Self& operator compound(Updated<Self&&> left, const X & right) {                                             \
    return update<Op::op>(left, right);                                                                               \
  }                                                                                                                   \
  template <class X>                                                                                                  \
      void operator compound(const X& right) & WEFT_MISTAKE(                                                          \
                                                   "weft: a named selection cannot be written; write x(ids) += y to " \
                                                   "change x, or Tensor part = x(ids) for a copy");
  WEFT_FOR_EACH_COMPOUND(WEFT_COMPOUND)
#undef WEFT_COMPOUND

 private:
  template <Op op, class X>
  static Self& update(const Updated<Self&&>& left, const X& right) {
    return left.target.template update<op>(right, left.site);
  }
};

}  // namespace weft::detail
