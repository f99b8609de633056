#pragma once

// The functions through which tensors and views reach the runtime.

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include <weft/detail/argument.hpp>
#include <weft/slice.hpp>

namespace weft::detail {

/// Uninitialised row-major storage.
NodeRef allocate(DType dtype, const Shape& shape);
/// The same, but allocated at first use, so its elements must be reached through data_of.
NodeRef allocate_later(DType dtype, const Shape& shape);
/// Takes over elements at `data`, which are row-major if `strides` is null. `deleter(context)` runs exactly once: after
/// the last use of the elements, or before this throws.
NodeRef adopt_node(DType dtype, void* data, const Shape& shape, const Strides* strides, void (*deleter)(void* context),
                   void* context);
/// A row-major copy of a contiguous node's elements.
NodeRef clone(const Node& node);

/// Marks new storage that holds values written in the program. It goes with operands on any device.
NodeRef as_literal(NodeRef stored);

/// One target of an evaluation.
struct Assignment {
  const Argument* source;
  DType dtype;
  /// The elements to write, to whose shape the source broadcasts. Null if the target is an `owner`.
  const Node* window;
  /// A tensor's node, or a null one. It is replaced unless it has the source's shape.
  NodeRef* owner;
};

/// Behaves as if every source were computed before any target is written.
void evaluate(const Assignment* assignments, std::size_t count, Site site);
void evaluate_into(const Node& window, const Argument& source, Site site);
void evaluate_into(NodeRef& owner, const Argument& source, Site site);
/// Evaluates into new storage.
NodeRef evaluate_as(DType dtype, const Argument& source, Site site);
/// Copies the only element of `source` to `value`, which has its dtype.
void read_item(const Argument& source, void* value, Site site);

void set_requires_grad(NodeRef& tensor, bool is_required);
bool requires_grad(const Node& tensor);
NodeRef gradient_of(const Node& tensor);
void zero_grad(const Node& tensor);

/// Stored nodes give stored nodes that share their elements, and others stay lazy.
NodeRef subscript(const Argument& operand, std::initializer_list<Subscript> indices);
/// The same for one integer on each axis.
NodeRef subscript_element(const Argument& operand, std::initializer_list<Subscript> indices);
/// Throws ShapeError unless strides can express the new shape.
NodeRef reshape_in_place(const Node& node, const Shape& shape);

[[noreturn]] void throw_bad_element_index(const Layout& layout, const std::int64_t* indices, std::size_t count);

/// The offset of an element, bounds-checked. It has one branch, and for a row-major layout reads no strides.
template <bool is_row_major = false, class... Indices>
[[gnu::always_inline]] inline std::int64_t element_offset(const Layout& layout, Indices... positions) {
  bool is_valid = layout.shape.size() == sizeof...(Indices);
  std::uint64_t offset = 0;
  std::size_t axis = 0;
  [[maybe_unused]] const auto add = [&](std::int64_t position) {
    const auto extent = static_cast<std::uint64_t>(layout.shape.data()[axis]);
    const std::uint64_t index = static_cast<std::uint64_t>(position) + (position < 0 ? extent : 0);
    is_valid &= index < extent;
    offset = is_row_major ? offset * extent + index
                          : offset + index * static_cast<std::uint64_t>(layout.strides.data()[axis]);
    ++axis;
  };
  if (sizeof...(Indices) <= 4 || is_valid) (add(Integer(positions).value), ...);  // A Shape always has four values.
  if (!is_valid) [[unlikely]] {
    const std::int64_t indices[sizeof...(Indices) + 1] = {Integer(positions).value...};
    throw_bad_element_index(layout, indices, sizeof...(Indices));
  }
  return static_cast<std::int64_t>(offset);
}

/// The JIT library and the runtime library both define this. Every program that includes weft refers to it, so a
/// linker that drops unused libraries keeps the JIT, which registers itself here.
bool link_compiler();
[[maybe_unused]] inline const bool is_compiler_linked = link_compiler();

}  // namespace weft::detail
