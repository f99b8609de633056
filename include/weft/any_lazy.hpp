#pragma once

#include <utility>

#include <weft/lazy.hpp>

namespace weft {

namespace detail {

/// Throws TypeError unless the node has that dtype.
void require_dtype(const Node& node, DType dtype);

/// Evaluates into new storage, once it has checked what a Tensor's constructor cannot at compile time.
template <DynamicOperand X>
NodeRef evaluate_as(DType dtype, const X& source, Site site) {
  require_assignable(source.dtype(), dtype);
  return evaluate_as(dtype, Argument(source), site);
}

}  // namespace detail

/// A Lazy whose dtype is known at run time. What would not compile for a Lazy throws TypeError.
class AnyLazy : public detail::Handle, public detail::Indexable<AnyLazy> {
 public:
  using value_type = detail::Dynamic;
  using Rebound = AnyLazy;

  /// Has shape (0,) and dtype float64.
  AnyLazy() : Handle(detail::empty_node(DType::Float64)) {}
  template <Expression X>
  AnyLazy(const X& operand) : Handle(detail::to_node(operand)) {}
  template <Scalar X>
  AnyLazy(X scalar) : AnyLazy(Lazy<element_t<X>>(scalar)) {}
  explicit AnyLazy(detail::NodeRef node) : Handle(std::move(node)) {}

  AnyLazy(const AnyLazy&) = default;
  AnyLazy(AnyLazy&&) noexcept = default;
  AnyLazy& operator=(const AnyLazy&) & = default;
  AnyLazy& operator=(AnyLazy&&) & noexcept = default;
  ~AnyLazy() = default;

  /// The same expression as a Lazy. Throws TypeError if the dtype is another.
  template <Element T>
  [[nodiscard]] Lazy<T> as() const {
    detail::require_dtype(*node_, dtype_of<T>);
    return Lazy<T>(node_of(*this));
  }

  using Indexable::operator();
  /// With one integer for each axis, that element, of rank 0.
  template <detail::Integral... Indices>
  AnyLazy operator()(Indices... indices) const {
    return AnyLazy(detail::subscript_element(*this, {indices...}));
  }
};

}  // namespace weft
