#pragma once

// The distinct elements of an operand of any shape, in ascending order. They are found at once, since the shapes of the
// results depend on them. Each NaN is distinct, and -0.0 is one with 0.0.

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/any_tensor.hpp>
#include <weft/detail/lazy_types.hpp>

namespace weft {

template <class Values>
struct UniqueCounts {
  Values values;
  Tensor<std::int64_t> counts;
};

template <class Values>
struct UniqueInverse {
  Values values;
  Tensor<std::int64_t> inverse_indices;
};

template <class Values>
struct UniqueAll {
  Values values;
  Tensor<std::int64_t> indices;          ///< The row-major position at which each value first occurs.
  Tensor<std::int64_t> inverse_indices;  ///< In the operand's shape: where each element is among the values.
  Tensor<std::int64_t> counts;
};

namespace detail {

/// The Tensor with the elements of `X`.
template <class X>
using tensor_t = std::conditional_t<DynamicOperand<X>, AnyTensor, Tensor<element_t<X>>>;

/// Which results are wanted beside the values. The others are left empty.
struct UniqueParts {
  bool indices = false, inverse_indices = false, counts = false;
};

UniqueAll<NodeRef> find_unique(const char* caller, const Argument& x, UniqueParts parts, Site site);

}  // namespace detail

template <Expression X>
[[nodiscard]] auto unique_values(const X& x, detail::Site site = detail::Site::current()) {
  return detail::tensor_t<X>(detail::find_unique("unique_values", x, {}, site).values);
}

template <Expression X>
[[nodiscard]] auto unique_counts(const X& x, detail::Site site = detail::Site::current()) {
  using Values = detail::tensor_t<X>;
  auto found = detail::find_unique("unique_counts", x, {.counts = true}, site);
  return UniqueCounts<Values>{Values(found.values), std::move(found.counts)};
}

template <Expression X>
[[nodiscard]] auto unique_inverse(const X& x, detail::Site site = detail::Site::current()) {
  using Values = detail::tensor_t<X>;
  auto found = detail::find_unique("unique_inverse", x, {.inverse_indices = true}, site);
  return UniqueInverse<Values>{Values(found.values), std::move(found.inverse_indices)};
}

template <Expression X>
[[nodiscard]] auto unique_all(const X& x, detail::Site site = detail::Site::current()) {
  using Values = detail::tensor_t<X>;
  auto found = detail::find_unique("unique_all", x, {true, true, true}, site);
  return UniqueAll<Values>{Values(found.values), std::move(found.indices), std::move(found.inverse_indices),
                           std::move(found.counts)};
}

}  // namespace weft
