#pragma once

// Masked expressions, with the results of numpy.ma. A function that has no meaning for a mask refuses them at compile
// time, so a mask is never lost by accident.

#include <initializer_list>
#include <iosfwd>
#include <string>
#include <utility>

#include <weft/elementwise.hpp>
#include <weft/eval.hpp>
#include <weft/print.hpp>
#include <weft/reduction.hpp>

namespace weft {

namespace detail {

/// Masks the values wherever any of the masks is true. Null ones are left out, and the others broadcast to the values.
MaskedNodes attach_masks(NodeRef values, std::initializer_list<NodeRef> masks);
/// The mask of `where`: that of the operand which is chosen.
NodeRef choose_mask(const Term& condition, const NodeRef& first, const NodeRef& second);
MaskedNodes subscript(const MaskedNodes& operand, std::initializer_list<Subscript> indices);
MaskedNodes subscript_element(const MaskedNodes& operand, std::initializer_list<Subscript> indices);
NodeRef fill_masked(const MaskedNodes& operand, const Argument& value);
std::string format_masked(const MaskedNodes& operand, Site site, const PrintOptions& options);
std::ostream& print_text(std::ostream& out, const std::string& text);

/// Null for an operand that is not masked.
template <class X>
NodeRef mask_node([[maybe_unused]] const X& x) {
  if constexpr (MaskedOperand<X>) {
    return parts_of(x).mask;
  } else {
    return {};
  }
}

template <Expression Values, class... Xs>
auto with_masks(const Values& values, const Xs&... operands) {
  return MaskedLazy<element_t<Values>>(attach_masks(to_node(values), {mask_node(operands)...}));
}

template <Op op, DType requested, class First, class... Rest>
auto make_masked(const First& first, const Rest&... rest) {
  const auto values = make_expression<op, requested>(values_of(first), values_of(rest)...);
  if constexpr (op == Op::Where) {
    return MaskedLazy<element_t<decltype(values)>>(
        attach_masks(to_node(values), {mask_node(first), choose_mask(values_of(first), mask_node(rest)...)}));
  } else {
    return with_masks(values, first, rest...);
  }
}

/// The parameter of the `masked` that is not called but assigned.
struct MaskedTag {};
using MaskedConstant = void (&)(MaskedTag);

}  // namespace detail

/// One element of a masked operand.
template <class T>
class MaskedValue {
 public:
  MaskedValue(T value, bool is_missing) : value_(value), is_masked_(is_missing) {}

  [[nodiscard]] bool is_masked() const { return is_masked_; }
  [[nodiscard]] T value_or(T other) const { return is_masked_ ? other : value_; }
  /// Throws Error if it is masked.
  operator T() const {
    if (is_masked_) detail::throw_masked_item();
    return value_;
  }

  friend T item(const MaskedValue& element) { return element; }
  friend std::ostream& operator<<(std::ostream& out, const MaskedValue& element) {
    return detail::print_text(out, element.is_masked_ ? "--" : detail::format_scalar(dtype_of<T>, &element.value_));
  }

 protected:
  template <class>
  friend class MaskedElement;
  T value_;
  bool is_masked_;
};

/// A masked expression: a Lazy of values, and a Lazy that says which are missing. Assigning to it rebinds.
template <class T>
class MaskedLazy : public detail::MaskedBase, public detail::Indexable<MaskedLazy<T>> {
 public:
  using value_type = T;
  using Rebound = MaskedLazy;

  /// Has shape (0,).
  MaskedLazy() : MaskedBase(detail::lazy_of<T>().dtype()) {}
  /// Converts by the rule of assignment. An operand with no mask has nothing masked.
  template <Operand X>
  MaskedLazy(const X& operand)
      : MaskedBase(detail::attach_masks(node_of(detail::lazy_of<T>(detail::values_of(operand))),
                                        {detail::mask_node(operand)})) {}
  explicit MaskedLazy(detail::MaskedNodes nodes) : MaskedBase(std::move(nodes)) {}

  MaskedLazy(const MaskedLazy&) = default;
  MaskedLazy& operator=(const MaskedLazy&) & = default;
  ~MaskedLazy() = default;

  using MaskedLazy::Indexable::operator();
  /// With one integer for each axis, computes that element now.
  template <detail::Integral... Indices>
  auto operator()(Indices... indices) const {
    const detail::MaskedNodes element = detail::evaluate_masked(detail::subscript_element(parts(), {indices...}), {});
    return MaskedValue(item(detail::lazy_of<T>(element.values)), item(Lazy<bool>(element.mask)));
  }
};

template <Operand X>
MaskedLazy(const X&) -> MaskedLazy<element_t<X>>;

namespace detail {

/// A mask in braces, which goes with values on any device.
struct WrittenMask : Tensor<bool> {
  WrittenMask(std::initializer_list<Nested<bool>> flags) : Tensor(as_literal(Nested<bool>(flags).store())) {}
};

}  // namespace detail

/// Where `x` is masked, which is nowhere if it has no mask. Lazy.
template <Expression X>
Lazy<bool> mask_of(const X& x) {
  return Lazy<bool>(parts_of(MaskedLazy<element_t<X>>(x)).mask);
}

/// `x`, with `value` in place of the masked elements. That converts by the rule of assignment, and broadcasts. Lazy.
template <Expression X>
auto filled(const X& x, const detail::Source<element_t<X>>& value) {
  const MaskedLazy<element_t<X>> operand = x;  // NOLINT(performance-unnecessary-copy-initialization)
  return detail::lazy_of<element_t<X>>(detail::fill_masked(parts_of(operand), value.for_target(x.dtype())));
}

/// `x`, masked where `missing` is not zero, and wherever either was masked already. `missing` broadcasts to the shape
/// of `x`. Lazy.
template <Expression X, Operand Missing = detail::WrittenMask>
MaskedLazy<element_t<X>> masked(const X& x, const Missing& missing) {
  const detail::NodeRef mask = node_of(AnyLazy(detail::values_of(missing)));
  return MaskedLazy<element_t<X>>(detail::attach_masks(detail::to_node(detail::values_of(x)),
                                                       {detail::mask_node(x), mask, detail::mask_node(missing)}));
}

/// `m(1, 2) = masked` masks an element, and `m(slice(1, _)) = masked` a slice.
inline void masked(detail::MaskedTag /*tag*/) {}

/// `x`, masked where it is infinite or NaN.
template <Expression X>
MaskedLazy<element_t<X>> masked_invalid(const X& x) {
  return masked(x, !isfinite(x));
}

/// The number of elements that are not masked. It takes its options as `sum` does.
template <Expression X, std::same_as<KeepDims>... Options>
Lazy<std::int64_t> count(const X& x, Options... options) {
  return count_nonzero(!mask_of(x), options...);
}

template <Expression X, std::same_as<KeepDims>... Options>
Lazy<std::int64_t> count(const X& x, const Axes& axes, Options... options) {
  return count_nonzero(!mask_of(x), axes, options...);
}

/// As numpy.ma prints: unpadded, with `--` for each masked element.
template <detail::MaskedOperand X>
[[nodiscard]] std::string to_string(const X& x, detail::Site site = detail::Site::current()) {
  return detail::format_masked(parts_of(x), site, print_options());
}

template <detail::MaskedOperand X>
[[nodiscard]] std::string to_string(const X& x, const PrintOptions& options,
                                    detail::Site site = detail::Site::current()) {
  return detail::format_masked(parts_of(x), site, options);
}

template <detail::MaskedOperand X>
std::ostream& operator<<(detail::Printer printer, const X& x) {
  return detail::print_text(printer.out, to_string(x, printer.site));
}

}  // namespace weft
