#pragma once

// The result of a function that combines any number of arrays in one dtype.

#include <weft/detail/lazy_types.hpp>
#include <weft/detail/promotion.hpp>

namespace weft::detail {

/// Finds the dtype in which NumPy combines arrays. Integers meet the floats one by one, not each other: int16 and
/// uint16 with float32 is float32, in any order.
class Promotion {
 public:
  constexpr void add(DType dtype) {
    all_ = result_type(all_, dtype);
    if (is_inexact(dtype)) {
      inexact_ = result_type(inexact_, dtype);
    } else if (size_of(dtype) > size_of(widest_exact_) || widest_exact_ == DType::Bool) {
      widest_exact_ = dtype;
    }
  }
  [[nodiscard]] constexpr DType dtype() const {
    return inexact_ == DType::Bool ? all_ : result_type(inexact_, widest_exact_);
  }

 private:
  DType all_ = DType::Bool, inexact_ = DType::Bool, widest_exact_ = DType::Bool;
};

struct PromotionRule {
  template <class... DTypes>
  constexpr DType operator()(DTypes... dtypes) const {
    Promotion promotion;
    (promotion.add(dtypes), ...);
    return promotion.dtype();
  }
};

template <class... Xs>
using promoted_t = lazy_by_t<PromotionRule{}, Xs...>;

}  // namespace weft::detail
