#include "frontend/function/dependencies.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/replacement.hpp"
#include "frontend/gradient/stored_window.hpp"
#include "frontend/tape/copies.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::runtime {
namespace {

/// Whether a gradient with respect to `input` would count a use of `operand`, which may be lazy.
bool counts_as_use(const Node& operand, const Node& input) {
  if (!is_stored(input)) return &operand == &input;
  if (is_stored(operand)) return autodiff::reads_from(operand, input);
  return std::ranges::any_of(leaves_under(operand),
                             [&](const Node* leaf) { return is_stored(*leaf) && autodiff::reads_from(*leaf, input); });
}

[[noreturn]] void throw_shared_input(std::size_t argument) {
  throw Error(fmt::format(
      "Function: input {} shares elements with another input or a captured tensor, and the function takes a "
      "gradient with respect to one of them, which would miss the uses of the other; pass a copy()",
      argument));
}

}  // namespace

Dependencies::Dependencies(const Sample& sample)
    : stored_(sample.captured), holders_(sample.places, sample.observed.handles, sample.is_lasting) {
  for (const auto& [result, inputs] : sample.observed.gradients) {
    loss_operands_.add_leaves(result, sample.parameters);
    for (const NodeRef& input : inputs) gradient_inputs_.add_leaves(input, sample.parameters);
  }
  for (const NodeRef& read : sample.observed.reads) add_snapshot(*read);
  for (const HandleUse& use : sample.observed.handles) {
    watches_.push_back(use.watch);
    if (!is_stored(*use.node) || !record_of(*use.node).is_counted) continue;
    stored_.push_back(use.node);
    // Some operations read elements themselves, and leave no sign of it but an operand that the graph lacks.
    const auto meets = [&](const NodeRef& node) { return AddressRange(*node).meets(AddressRange(*use.node)); };
    if (std::ranges::none_of(sample.captured, meets) && std::ranges::none_of(sample.observed.reads, meets) &&
        std::ranges::none_of(loss_operands_.stored, meets))
      add_snapshot(*use.node);
  }
}

void Dependencies::add_snapshot(const Node& stored) {
  stored_.push_back(NodeRef::share(&stored));
  reads_group_ |= device_of(stored).is_group();
  if (stored.layout->size == 0 || device_of(stored).is_group()) return;
  NodeRef elements = may_overlap_itself(*stored.layout) ? span_of(stored) : NodeRef::share(&stored);
  auto copy = tape::shared_copy_of(*brought_to(Device::cpu(), elements));
  snapshots_.push_back({std::move(elements), std::move(copy)});
}

void Dependencies::Operands::add_leaves(const NodeRef& root, std::span<const NodeRef> all_parameters) {
  for (const Node* leaf : leaves_under(*root)) {
    const auto parameter = std::ranges::find(all_parameters, leaf, &NodeRef::get);
    if (parameter != all_parameters.end()) parameters.push_back(parameter - all_parameters.begin());
    if (is_stored(*leaf)) stored.push_back(NodeRef::share(leaf));
  }
}

bool Dependencies::is_any_destroyed() const { return std::ranges::any_of(watches_, &HandleWatch::has_ended); }

bool Dependencies::is_any_replaced() const {
  return std::ranges::any_of(stored_, [](const NodeRef& node) { return is_stale(*node); }) ||
         std::ranges::any_of(watches_, &HandleWatch::was_rebound) ||
         (!is_any_destroyed() && holders_.has_any_changed());
}

bool Dependencies::is_any_rewritten() const {
  return reads_group_ || std::ranges::any_of(snapshots_, [this](const Snapshot& snapshot) {
           // Borrowed memory may have gone with its view.
           if (owner_of(*snapshot.elements) == nullptr && is_any_destroyed()) return false;
           return !tape::have_same_bits(*brought_to(Device::cpu(), snapshot.elements), **snapshot.copy);
         });
}

void Dependencies::require_apart(std::span<const detail::FunctionArgument> arguments) const {
  for (const std::size_t read : loss_operands_.parameters) {
    const Node& operand = *arguments[read].node;
    for (const std::size_t input : gradient_inputs_.parameters) {
      if (input != read && counts_as_use(operand, *arguments[input].node)) throw_shared_input(read);
    }
    for (const NodeRef& input : gradient_inputs_.stored) {
      if (counts_as_use(operand, *input)) throw_shared_input(read);
    }
  }
  for (const std::size_t input : gradient_inputs_.parameters) {
    for (const NodeRef& operand : loss_operands_.stored) {
      if (counts_as_use(*operand, *arguments[input].node)) throw_shared_input(input);
    }
  }
}

}  // namespace weft::runtime
