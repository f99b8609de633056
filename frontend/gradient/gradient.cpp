// `grad` and its kin: the checks of their arguments.

#include <fmt/format.h>

#include <algorithm>
#include <weft/error.hpp>
#include <weft/gradient.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/watch.hpp"
#include "frontend/gradient/differentiate.hpp"
#include "frontend/gradient/uses.hpp"
#include "frontend/loops/copies.hpp"
#include "frontend/tape/tape.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft {
namespace autodiff {
namespace {

void require_real_float(std::string_view caller, std::string_view role, DType dtype) {
  if (is_float(dtype)) return;
  throw TypeError(fmt::format("{}: {} has the {} dtype {}, and gradients are for real floats", caller, role,
                              is_complex(dtype) ? "complex" : "integer", name_of(dtype)));
}

void check_input(std::string_view caller, std::size_t number, const Node& input) {
  if (!is_float(input.dtype)) require_real_float(caller, fmt::format("input {}", number), input.dtype);
  if (!runtime::is_stored(input) || input.layout->size == 0 || !runtime::may_overlap_itself(*input.layout)) return;
  throw ShapeError(
      fmt::format("{}: input {} is a view of shape {} whose elements repeat; pass the tensor that it views", caller,
                  number, to_string(input.layout->shape)));
}

/// The tensors that a loop's tuple has copied, each with the position of its source among the inputs.
using Copies = std::vector<std::pair<NodeRef, std::size_t>>;

/// An input that the loss does not read is nearly always a copy of the one that it does.
void require_uses(std::string_view caller, const NodeRef& result, std::span<const NodeRef> inputs,
                  const Copies& copies) {
  std::vector<bool> uses = find_uses(result, inputs);
  for (const auto& [copy, source] : copies) uses[source] = true;
  const auto unused = std::find(uses.begin(), uses.end(), false);
  if (unused == uses.end()) return;
  const auto number = static_cast<std::size_t>(unused - uses.begin());
  throw Error(fmt::format(
      "{}: input {}, of shape {}, is not used; a Tensor that was copied or stored on the way, as by a parameter that "
      "is no reference, is another tensor; for a gradient of zeros, add allow_unused",
      caller, number, to_string(shape_of(inputs[number]))));
}

/// As `differentiate`, where a copy counts as its source. Throws Error for a gradient that would be zero, or lack a
/// part, by accident.
std::vector<NodeRef> checked_gradients(std::string_view caller, const Seed& seed, std::vector<NodeRef> inputs,
                                       bool allows_unused) {
  const std::size_t count = inputs.size();
  const Copies copies = loops::copies_in_tuples(*seed.result, inputs);
  for (const auto& [copy, source] : copies) inputs.push_back(copy);
  std::vector<NodeRef> found = differentiate(caller, seed, inputs);
  for (std::size_t i = count; const auto& [copy, source] : copies) {
    if (const NodeRef& own = found[i++]; own.get() != nullptr) found[source] = plus(found[source], own);
  }
  found.resize(count);
  if (!allows_unused && std::ranges::count(found, nullptr, &NodeRef::get) > 0)
    require_uses(caller, seed.result, std::span(inputs).first(count), copies);
  for (std::size_t i = 0; i < count; ++i) {
    if (allows_unused && found[i].get() == nullptr) inputs[i] = {};
  }
  require_no_stored_use(caller, seed.result, std::span(inputs).first(count), std::span(inputs).subspan(count));
  return found;
}

}  // namespace

Seed checked_seed(std::string_view caller, const NodeRef& result, const NodeRef& cotangent) {
  const Shape& shape = shape_of(result);
  const bool is_loss = cotangent.get() == nullptr;
  if (is_loss && result->layout->size != 1) {
    throw ShapeError(fmt::format(
        "{}: the loss must be a scalar, and has shape {}; take its sum or mean, or give a cotangent to vjp or backward",
        caller, to_string(shape)));
  }
  require_real_float(caller, is_loss ? "the loss" : "the result", result->dtype);
  const DType dtype = cotangent_dtype(result->dtype);
  if (is_loss) return {result, stretched(constant(dtype, 1), shape)};
  if (is_complex(cotangent->dtype)) require_real_float(caller, "the cotangent", cotangent->dtype);
  if (!runtime::broadcasts_to(shape_of(cotangent), shape)) {
    throw ShapeError(fmt::format("{}: cannot broadcast the cotangent's shape {} to the result's {}", caller,
                                 to_string(shape_of(cotangent)), to_string(shape)));
  }
  return {result, stretched(convert(cotangent, dtype), shape)};
}

}  // namespace autodiff

namespace detail {

std::vector<NodeRef> gradients(const char* caller, const NodeRef& result, const NodeRef& cotangent,
                               const std::vector<NodeRef>& inputs, AllowUnused allows) {
  for (std::size_t i = 0; i < inputs.size(); ++i) autodiff::check_input(caller, i, *inputs[i]);
  if (tape::is_in_use()) tape::require_direct_use(caller, result, inputs);
  autodiff::require_one_spelling(caller, result, inputs);
  if (is_any_traced()) runtime::report_gradient(result, inputs);
  std::vector<NodeRef> found =
      autodiff::checked_gradients(caller, autodiff::checked_seed(caller, result, cotangent), inputs, allows.value);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    found[i] = found[i].get() != nullptr ? convert(found[i], inputs[i]->dtype)
                                         : autodiff::zeros(inputs[i]->dtype, inputs[i]->layout->shape);
    found[i] = autodiff::as_gradient_of(result, runtime::bound_to(device_of(*inputs[i]), found[i]));
  }
  return found;
}

std::vector<NodeRef> value_and_gradients(const NodeRef& loss, const std::vector<NodeRef>& inputs, AllowUnused allows,
                                         Site site) {
  std::vector<NodeRef> nodes = gradients("value_and_grad", loss, {}, inputs, allows);
  nodes.insert(nodes.begin(), loss);
  return evaluate_all(nodes, site);
}

NodeRef detached(const Argument& x) {
  const NodeRef node = to_node(x);
  return runtime::is_stored(*node) ? runtime::detached_window(*node) : compose(Op::Detach, {node});
}

}  // namespace detail
}  // namespace weft
