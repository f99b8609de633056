#pragma once

// What the functions that take masked operands need to know of them. The types themselves are in weft/masked.hpp.

#include <cstdint>
#include <type_traits>
#include <utility>

#include <weft/detail/node.hpp>
#include <weft/detail/watch.hpp>
#include <weft/operand.hpp>

namespace weft::detail {

/// A masked operand is two ordinary nodes, so it fuses as they do.
struct MaskedNodes {
  NodeRef values;
  NodeRef mask;  ///< Bools of the same shape, true where the value is missing.
  bool is_hard = false;
};

/// What Masked, MaskedView and MaskedLazy have in common. The nodes are never null.
class MaskedBase : public ExpressionBase {
 public:
  [[nodiscard]] Shape shape() const { return told_shape(layout()); }
  [[nodiscard]] std::int64_t shape(Integer axis) const { return extent_of(layout(), axis.value); }
  [[nodiscard]] int ndim() const { return static_cast<int>(layout().shape.size()); }
  /// The number of elements, masked or not.
  [[nodiscard]] std::int64_t size() const { return told_size(layout()); }
  [[nodiscard]] DType dtype() const { return nodes_.values->dtype; }
  [[nodiscard]] Device device() const { return device_of(*nodes_.values); }
  [[nodiscard]] bool is_host_accessible() const { return device().is_cpu(); }

 protected:
  explicit MaskedBase(DType element) noexcept : nodes_{empty_node(element), empty_node(DType::Bool)} {}
  explicit MaskedBase(MaskedNodes nodes) noexcept : nodes_(std::move(nodes)) {}
  MaskedBase(const MaskedBase& other) noexcept : nodes_(other.parts()) {}
  MaskedBase& operator=(const MaskedBase& other) noexcept {  // NOLINT(*self-assignment)
    note_rebinding(this);
    nodes_ = other.parts();
    return *this;
  }
  ~MaskedBase() { note_end(this); }

  /// The nodes, on their way into an expression.
  [[nodiscard]] const MaskedNodes& parts() const {
    used(this, nodes_.values);
    return nodes_;
  }

  MaskedNodes nodes_;

 private:
  [[nodiscard]] const Layout& layout() const { return *nodes_.values->layout; }
  friend const MaskedNodes& parts_of(const MaskedBase& operand) { return operand.parts(); }
};

template <class X>
concept MaskedOperand = Expression<X> && __is_base_of(MaskedBase, std::remove_cvref_t<X>);

}  // namespace weft::detail
