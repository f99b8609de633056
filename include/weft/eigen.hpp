#pragma once

// Views of Eigen's matrices, and Eigen maps of tensors. Both borrow, so whatever has the elements must stay alive and
// keep its size. <weft/weft.hpp> does not include this.

#include <type_traits>

#include <Eigen/Core>

#include <weft/wrap.hpp>

namespace weft {

namespace detail {

template <class Derived>
void take_dense(const Eigen::DenseBase<Derived>& dense);

template <class M>
concept EigenDense = requires(M& matrix) { take_dense(matrix); };

}  // namespace detail

/// A view of a Matrix, an Array, a Map, a Ref, or a block or transpose of one. What is a vector at compile time has one
/// axis, and anything else two.
template <detail::EigenDense M>
auto from_eigen(M&& matrix) {
  using Plain = std::remove_cvref_t<M>;
  static_assert((Plain::Flags & Eigen::DirectAccessBit) != 0,
                "weft: this Eigen expression has no elements in memory; store it in a matrix first");
  static_assert(std::is_lvalue_reference_v<M> || !std::is_base_of_v<Eigen::PlainObjectBase<Plain>, Plain>,
                "weft: from_eigen borrows, and this temporary is about to die; name it first");
  if constexpr (Plain::IsVectorAtCompileTime) {
    return wrap(matrix.data(), {matrix.size()}, {matrix.innerStride()});
  } else {
    return wrap(matrix.data(), {matrix.rows(), matrix.cols()}, {matrix.rowStride(), matrix.colStride()});
  }
}

/// An Eigen::Map of a tensor or a view with one or two axes, and any strides. `Plain` is the Matrix or Array type to
/// map as, by default a row-major matrix of any size. Throws ShapeError if the shape does not fit it.
template <class Plain = void, Expression X>
  requires requires(X& x) { x.data(); }
auto to_eigen(X&& x) {
  using T = element_t<X>;
  using Result = detail::Or<Plain, Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
  static_assert(std::is_same_v<typename Result::Scalar, T>, "weft: to_eigen does not convert; use astype<T>(x) first");
  static_assert(!std::is_same_v<std::remove_const_t<X>, Tensor<T>>,
                "weft: to_eigen borrows, and this temporary is about to die; name it first");
  using Mapped = std::conditional_t<std::is_const_v<std::remove_pointer_t<decltype(x.data())>>, const Result, Result>;
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  const detail::Layout matrix =
      detail::matrix_layout(x.shape(), x.strides(), Result::RowsAtCompileTime, Result::ColsAtCompileTime);
  const int inner = Result::IsRowMajor ? 1 : 0;
  return Eigen::Map<Mapped, Eigen::Unaligned, Stride>(x.data(), matrix.shape[0], matrix.shape[1],
                                                      Stride(matrix.strides[1 - inner], matrix.strides[inner]));
}

}  // namespace weft
