// How masks follow their values through expressions.

#include <algorithm>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/manipulation.hpp>
#include <weft/masked_lazy.hpp>

#include "core/storage/layout.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

void require_fit(std::string_view what, const Layout& given, const Layout& values) {
  if (runtime::broadcasts_to(given.shape, values.shape)) return;
  throw ShapeError(fmt::format("{} of shape {} does not broadcast to the values' {}", what, to_string(given.shape),
                               to_string(values.shape)));
}

Term term_of_mask(const NodeRef& mask) { return mask.get() != nullptr ? Term(mask) : Term(false); }

}  // namespace

MaskedNodes attach_masks(NodeRef values, std::initializer_list<NodeRef> masks) {
  NodeRef joined;
  for (const NodeRef& mask : masks) {
    if (mask.get() == nullptr || mask.get() == joined.get()) continue;
    require_fit("masked: a mask", *mask->layout, *values->layout);
    joined = joined.get() == nullptr ? convert(mask, DType::Bool) : compose(Op::LogicalOr, {joined, mask});
  }
  if (joined.get() == nullptr) joined = node_of(Lazy<bool>(false));
  if (!runtime::same_shape(*joined->layout, *values->layout)) joined = broadcast_node(joined, values->layout->shape);
  joined = runtime::bound_to(device_of(*values), joined);
  values = runtime::bound_to(device_of(*joined), values);
  return {std::move(values), std::move(joined)};
}

NodeRef choose_mask(const Term& condition, const NodeRef& first, const NodeRef& second) {
  return compose(Op::Where, {condition, term_of_mask(first), term_of_mask(second)});
}

MaskedNodes subscript(const MaskedNodes& operand, std::initializer_list<Subscript> indices) {
  return {subscript(operand.values, indices), subscript(operand.mask, indices), operand.is_hard};
}

MaskedNodes subscript_element(const MaskedNodes& operand, std::initializer_list<Subscript> indices) {
  return {subscript_element(operand.values, indices), subscript_element(operand.mask, indices), operand.is_hard};
}

NodeRef fill_masked(const MaskedNodes& operand, const Argument& value) {
  require_fit("filled: a value", *value.layout, *operand.values->layout);
  return compose(Op::Where, {operand.mask, to_node(value, operand.values->dtype), operand.values});
}

}  // namespace weft::detail
