#pragma once

// The distinct elements of operands of any shape, in ascending order. They are found at once, since the shapes of the
// results depend on them. A NaN equals nothing, and -0.0 is one with 0.0.

#include <cstdint>
#include <initializer_list>
#include <type_traits>
#include <utility>

#include <weft/any_tensor.hpp>
#include <weft/creation.hpp>
#include <weft/detail/compose.hpp>
#include <weft/detail/promoted.hpp>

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

enum class SetOp : std::uint8_t { Intersection, Union, Difference, SymmetricDifference };

NodeRef make_isin(const Term& x, const Term& members);
NodeRef combine_sets(SetOp op, const Argument& a, const Argument& b, Site site);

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

/// Whether each element of `x` is among the members. It is lazy.
template <class X, class Members>
  requires detail::Operands<X, Members>
Lazy<bool> isin(const X& x, const Members& members) {
  return Lazy<bool>(detail::make_isin(x, members));
}

template <Expression X, Scalar Member>
Lazy<bool> isin(const X& x, std::initializer_list<Member> members) {
  return Lazy<bool>(detail::make_isin(x, detail::as_literal(detail::to_node(from_values(members)))));
}

#define WEFT_SET_OP(name, op, ...)                                                               \
  template <Expression A, Expression B>                                                          \
  [[nodiscard]] auto name(const A& a, const B& b, detail::Site site = detail::Site::current()) { \
    return detail::tensor_t<__VA_ARGS__>(detail::combine_sets(detail::SetOp::op, a, b, site));   \
  }

/// The values that are in both, in either, in `a` alone, and in just one. As in NumPy, an operand's NaNs count as one.
WEFT_SET_OP(intersect1d, Intersection, detail::promoted_t<A, B>)
WEFT_SET_OP(union1d, Union, detail::promoted_t<A, B>)
WEFT_SET_OP(setdiff1d, Difference, A)
WEFT_SET_OP(setxor1d, SymmetricDifference, detail::promoted_t<A, B>)

#undef WEFT_SET_OP

}  // namespace weft
