#pragma once

// Expression templates. They only capture: a node is an op and a Hana tuple of operands, held by value, so an
// expression can outlive everything that it was built from.

#include <cstdint>
#include <type_traits>

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/unpack.hpp>

#include <weft/any_lazy.hpp>
#include <weft/detail/compose.hpp>
#include <weft/detail/promotion.hpp>
#include <weft/lazy.hpp>

namespace weft::detail {

/// A tensor, a view or a Lazy, or an expression that was folded to keep types small.
template <DType dtype>
struct NodeLeaf {
  static constexpr const Formula& formula = node_formula<dtype>;
  [[nodiscard]] const Layout* layout() const { return node->layout; }
  void gather(Slot*& next) const { (next++)->node = node.get(); }
  NodeRef node;
};

template <DType dtype>
struct ScalarLeaf {
  static constexpr const Formula& formula = scalar_formula<dtype>;
  static const Layout* layout() { return nullptr; }
  void gather(Slot*& next) const { (next++)->scalar = value; }
  ScalarValue value;
};

struct GatherLeaves {
  template <class... Children>
  void operator()(const Children&... children) const {
    (children.gather(*next), ...);
  }
  Slot** next;
};

#define WEFT_AUTO_MISTAKE \
  WEFT_MISTAKE("weft: auto c = a + b is a formula, and cannot change; write Tensor c = a + b, or Lazy c = a + b")

/// The shape of an expression, which is found as it is built so that errors come from the line at fault.
class Shaped : public ExpressionBase, public Unstored {
 public:
  [[nodiscard]] Shape shape() const { return told_shape(*layout_); }
  [[nodiscard]] std::int64_t shape(Integer axis) const { return extent_of(*layout_, axis.value); }
  [[nodiscard]] int ndim() const { return static_cast<int>(layout_->shape.size()); }
  [[nodiscard]] std::int64_t size() const { return told_size(*layout_); }
  [[nodiscard]] const Layout* layout() const { return layout_.get(); }

#define WEFT_COMPOUND(compound, symbol, op) \
  template <Operand X>                      \
  void operator compound(const X& right) const WEFT_AUTO_MISTAKE;
  WEFT_FOR_EACH_COMPOUND(WEFT_COMPOUND)
#undef WEFT_COMPOUND

 protected:
  Shaped(Op op, const Layout* a, const Layout* b = nullptr, const Layout* c = nullptr)
      : layout_(broadcast_layouts(op, a, b, c)) {}
  // A compiled function that refers to a named expression must learn when that is assigned to, as with a Lazy.
  Shaped(const Shaped& other) noexcept : layout_(other.layout_) { note_use_of_formula(&other); }
  Shaped(Shaped&&) noexcept = default;
  Shaped& operator=(const Shaped& other) noexcept { return *this = Shaped(other); }  // NOLINT(*self-assignment)
  Shaped& operator=(Shaped&& other) noexcept {
    note_rebinding(this);
    layout_ = static_cast<LayoutRef&&>(other.layout_);
    return *this;
  }
  ~Shaped() { note_end(this); }

 private:
  LayoutRef layout_;
};

/// The type of `a + b`.
template <Op op, DType result, class... Children>
class Elementwise : public Shaped, public Indexable<Elementwise<op, result, Children...>, Lazy<type_of<result>>> {
 public:
  using value_type = type_of<result>;
  static constexpr Formula formula{op, result, {&Children::formula...}};

  explicit Elementwise(Op /*tag*/, Children&&... children)
      : Shaped(op, children.layout()...), children_(static_cast<Children&&>(children)...) {}

  Elementwise(const Elementwise&) = default;
  Elementwise(Elementwise&&) noexcept = default;
  Elementwise& operator=(const Elementwise&) = default;
  Elementwise& operator=(Elementwise&&) noexcept = default;
  template <Operand X>
    requires(!std::is_same_v<X, Elementwise>)
  void operator=(const X& right) WEFT_AUTO_MISTAKE;
  // Inlined, it would stand again in every exception path, and take a fifth of the time to build an expression.
  [[gnu::noinline]] ~Elementwise() = default;

  static constexpr DType dtype() { return result; }
  [[nodiscard]] Device device() const { return device_of(*this); }
  [[nodiscard]] bool is_host_accessible() const { return device().is_cpu(); }
  /// The values, in new storage on a device.
  [[nodiscard]] Tensor<value_type> to(Device device, Site site = Site::current()) const {
    return Tensor<value_type>(copy_to(device, *this, site));
  }

  /// Indexes as a Lazy does.
  using Elementwise::Indexable::operator();
  template <Integral... Indices>
  Computed<value_type> operator()(FirstIndex first, Indices... rest) const {
    return Lazy<value_type>(*this)(first, rest...);
  }
  Computed<value_type> operator()(Site site = Site::current()) const { return Lazy<value_type>(*this)(site); }

  void gather(Slot*& next) const { boost::hana::unpack(children_, GatherLeaves{&next}); }

 private:
  boost::hana::basic_tuple<Children...> children_;
};

#undef WEFT_AUTO_MISTAKE

template <class X>
inline constexpr std::int64_t steps_in = 1;
template <Op op, DType result, class... Children>
inline constexpr std::int64_t steps_in<Elementwise<op, result, Children...>> =
    Elementwise<op, result, Children...>::formula.size;

/// An operand of `op` as a child. A scalar is converted to `work` at once, and `fold` turns a sub-expression into a
/// leaf.
template <Op op, DType work, bool fold, class X>
decltype(auto) capture(X&& operand) {
  if constexpr (is_complex(work) && ComplexElement<std::remove_cvref_t<X>>) {
    return NodeLeaf<work>{capture_complex(operand, work)};
  } else if constexpr ((work == DType::Float32 || work == DType::Float64) &&
                       is_exact_as_double<std::remove_cvref_t<X>>) {
    return ScalarLeaf<work>{capture_real(double_bits(operand), work)};
  } else if constexpr (Scalar<X>) {
    return ScalarLeaf<real_dtype(work)>{capture_scalar(operand, work, op)};
  } else if constexpr (IsHandle<X>) {
    return NodeLeaf<dtype_of<element_t<X>>>{capture_node(static_cast<X&&>(operand))};
  } else if constexpr (fold) {
    return NodeLeaf<dtype_of<element_t<X>>>{to_node(operand)};
  } else if constexpr (std::is_same_v<X, std::remove_cvref_t<X>>) {
    return static_cast<X&&>(operand);
  } else {
    return std::remove_cvref_t<X>(operand);
  }
}

template <Op op, DType work, bool fold, class X>
using Child = std::remove_reference_t<decltype(capture<op, work, fold>(std::declval<X>()))>;

/// `op` of operands of which one is masked. weft/masked_lazy.hpp defines it.
template <Op op, DType requested, class First, class... Rest>
auto make_masked(const First& first, const Rest&... rest);

template <Op op, DType requested, class... Xs>
auto make_dynamic(const Xs&... operands) {
  using Result = std::conditional_t<info_of(op).rule == TypeRule::Conversion, Lazy<type_of<requested>>, AnyLazy>;
  return Result(compose(op, {operands...}, requested));
}

/// Builds `op` of the operands. `requested` is the result of a conversion.
template <Op op, DType requested = DType::Bool, class A, class... Rest>
auto make_expression(A&& a, Rest&&... rest) {
  if constexpr ((MaskedOperand<A> || ... || MaskedOperand<Rest>)) {
    return make_masked<op, requested>(a, rest...);
  } else if constexpr ((DynamicOperand<A> || ... || DynamicOperand<Rest>)) {
    return make_dynamic<op, requested>(a, rest...);
  } else {
    constexpr Inference types =
        infer(op, {{dtype_of<element_t<A>>, Scalar<A>}, {dtype_of<element_t<Rest>>, Scalar<Rest>}...}, requested);
    static_assert(types.is_valid || info_of(op).accepts != Accepts::Bits,
                  "weft: bitwise operations take integer or bool elements, and int64 with uint64 promotes to double; "
                  "convert with astype<T>() first, or for a power use pow(x, n)");
    static_assert(types.is_valid || info_of(op).accepts != Accepts::Numbers,
                  "weft: bool elements have no subtraction, negation or sign; use ^ or !, or convert with astype<T>()");
    static_assert(types.is_valid || info_of(op).accepts != Accepts::Reals,
                  "weft: this operation takes real elements, and complex numbers have no order; use real(x) or abs(x)");
    constexpr bool fold =
        (steps_in<std::remove_cvref_t<A>> + ... + steps_in<std::remove_cvref_t<Rest>>) >= max_formula_steps;
    // Every operand after the first is converted alike.
    constexpr DType first = types.operands[0];
    constexpr DType others = types.operands[1];
    return Elementwise<op, types.result, Child<op, first, fold, A>, Child<op, others, fold, Rest>...>(
        op, capture<op, first, fold>(static_cast<A&&>(a)), capture<op, others, fold>(static_cast<Rest&&>(rest))...);
  }
}

}  // namespace weft::detail
