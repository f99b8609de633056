#include "runtime/plan/signature.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include <weft/error.hpp>

#include "core/storage/overlap.hpp"
#include "core/storage/replacement.hpp"
#include "graph/attributes.hpp"

namespace weft::runtime {
namespace {

using detail::Formula;
using detail::ScalarValue;
using detail::Slot;

// The second word of a key in the table of entries. For a stored node it is above both.
constexpr std::uint64_t scalar_key = 0;
constexpr std::uint64_t lazy_key = 1;

std::uint64_t identity_of(const Node* node) { return reinterpret_cast<std::uintptr_t>(node); }

std::span<const Formula::Token> steps_of(const Formula& formula) {
  return {formula.steps, static_cast<std::size_t>(formula.size)};
}

}  // namespace

std::uint32_t& IdentityTable::grow_and_add(std::uint64_t first, std::uint64_t second) {
  const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(4 * entries_.size()));
  mask_ = entries_.size() - 1;
  count_ = 0;
  for (const Entry& entry : old) {
    if (entry.generation == generation_) (*this)(entry.first, entry.second) = entry.number;
  }
  return (*this)(first, second);
}

void FlatCall::flatten(std::span<const Store> stores) {
  shares_operands_ = true;
  add_stores(stores);
}

void FlatCall::flatten_unshared(std::span<const Store> stores) {
  shares_operands_ = false;
  add_stores(stores);
}

void FlatCall::add_stores(std::span<const Store> stores) {
  signature_.clear();
  arguments_.clear();
  layouts_.clear();
  operands_.clear();
  scalars_.clear();
  loop_parts_.clear();
  pending_.clear();
  sources_.clear();
  entries_.clear();
  entry_count_ = 0;
  node_count_ = 0;
  for (const Store& store : stores) {
    const detail::Argument& source = *store.source;
    sources_.push_back(source.formula != nullptr ? add_formula(*source.formula, source.slots)
                                                 : entry_of(source.slots[0].node));
  }
  for (std::size_t i = 0; i < stores.size(); ++i) add_result(*stores[i].target, sources_[i]);
}

inline std::uint32_t FlatCall::begin_entry(Tag tag, DType dtype) {
  if (++node_count_ > max_nodes + sources_.size()) throw_node_limit();
  signature_.push_back(static_cast<std::uint64_t>(tag) | static_cast<std::uint64_t>(dtype) << 8);
  return entry_count_++;
}

inline void FlatCall::add_layout(const Layout& layout, bool is_stored) {
  layouts_.push_back({&layout, static_cast<std::uint32_t>(signature_.size()), is_stored});
  signature_.push_back(record_of(layout).id);
}

inline std::uint32_t FlatCall::add_operand(const Node& node) {
  const std::uint32_t entry = begin_entry(Tag::Stored, node.dtype);
  add_layout(*node.layout, true);
  operands_.push_back({&node, arguments_.size()});
  arguments_.push_back(address_of(node));
  return entry;
}

/// Two views of the same elements are one operand, however each was made.
inline std::uint32_t FlatCall::add_stored(const Node& node) {
  require_current(node);
  const std::uint64_t layout_and_dtype = record_of(*node.layout).id << 8 | static_cast<std::uint64_t>(node.dtype);
  std::uint32_t& entry = entries_(address_of(node), layout_and_dtype);
  if (entry == IdentityTable::unset) entry = add_operand(node);
  return entry;
}

inline std::uint32_t FlatCall::add_scalar(DType dtype, ScalarValue value) {
  std::uint32_t& entry = entries_(value.identity, scalar_key);
  if (entry == IdentityTable::unset) {
    entry = begin_entry(Tag::Scalar, dtype);
    scalars_.push_back({value.identity, arguments_.size()});
    arguments_.push_back(value.bits);
  }
  return entry;
}

/// Adds the lazy nodes under `root`, inputs first. The stack is on the heap, since a chain may be a million long.
inline std::uint32_t FlatCall::entry_of(const Node* root) {
  if (is_stored(*root)) return shares_operands_ ? add_stored(*root) : add_operand(*root);
  const auto entry = [this](const Node* node) -> std::uint32_t& { return entries_(identity_of(node), lazy_key); };
  if (entry(root) != IdentityTable::unset) return entry(root);
  pending_.push_back(root);
  while (!pending_.empty()) {
    const NodeRecord& node = record_of(*pending_.back());
    const auto missing = std::ranges::find_if(
        node.inputs(), [&](const Node* input) { return !is_stored(*input) && entry(input) == IdentityTable::unset; });
    if (missing != node.inputs().end()) {
      pending_.push_back(*missing);
    } else {
      const std::uint32_t added = add_lazy(node);
      entry(&node) = added;
      pending_.pop_back();
    }
  }
  return entry(root);
}

std::uint32_t FlatCall::add_formula(const Formula& formula, const Slot* slots) {
  std::array<std::uint64_t, words_in<Formula> + detail::max_formula_steps> words;
  write_words(formula, words.data());
  std::size_t count = words_in<Formula>;
  for (const Formula::Token step : steps_of(formula)) {
    if (step.op == Formula::Token::node) {
      words[count++] = entry_of((slots++)->node);
    } else if (step.op == Formula::Token::scalar) {
      words[count++] = add_scalar(step.dtype, (slots++)->scalar);
    } else {
      ++node_count_;
    }
  }
  --node_count_;  // The last op is the entry itself.
  const std::uint32_t entry = begin_entry(Tag::Formula, formula.dtype());
  for (std::size_t i = 0; i < count; ++i) signature_.push_back(words[i]);
  return entry;
}

/// Its lazy inputs have entries already.
std::uint32_t FlatCall::add_lazy(const NodeRecord& node) {
  if (is_parameter(node)) {
    if (is_tracing_) return add_operand(node);
    throw Error(
        "compile: a function's parameters have no values, so it must return an expression of them, and cannot store "
        "one in a Tensor or read an element");
  }
  if (node.kind == NodeKind::Elementwise) {
    const auto formula = read_words<Formula>(node.words().data());
    std::array<Slot, detail::max_formula_steps> slots;
    std::size_t inputs = 0;
    std::size_t scalars = 0;
    for (const Formula::Token step : steps_of(formula)) {
      Slot& slot = slots[inputs + scalars];
      if (step.op == Formula::Token::node) {
        slot.node = node.inputs()[inputs++];
      } else if (step.op == Formula::Token::scalar) {
        slot.scalar = read_words<ScalarValue>(&node.words()[words_in<Formula> + scalars++ * words_in<ScalarValue>]);
      }
    }
    return add_formula(formula, slots.data());
  }

  if (node.kind == NodeKind::Loop) loop_parts_.push_back(&node);
  inputs_.clear();
  for (const Node* input : node.inputs()) inputs_.push_back(entry_of(input));
  const std::uint32_t entry = begin_entry(Tag::Lazy, node.dtype);
  signature_.back() |= static_cast<std::uint64_t>(node.kind) << 16 | std::uint64_t{node.input_count} << 32;
  add_layout(*node.layout, false);
  signature_.insert(signature_.end(), inputs_.begin(), inputs_.end());
  const std::size_t first_word = signature_.size();
  signature_.insert(signature_.end(), node.words().begin(), node.words().end());
  const bool has_maps = node.kind == NodeKind::View || node.kind == NodeKind::Gather || node.kind == NodeKind::Scatter;
  for (std::size_t word = first_word; has_maps && word + words_in<AxisMap> <= signature_.size();
       word += words_in<AxisMap>) {
    auto map = read_words<AxisMap>(&signature_[word]);
    if (map.start == AxisMap::absent) continue;
    arguments_.push_back(static_cast<std::uint64_t>(std::exchange(map.start, 0)));
    write_words(map, &signature_[word]);
  }
  return entry;
}

bool FlatCall::has_empty_shape() const {
  return std::ranges::any_of(layouts_, [](const Placed& placed) { return placed.layout->size == 0; });
}

void FlatCall::add_result(const Node& target, std::uint32_t source) {
  begin_entry(Tag::Result, target.dtype);
  add_layout(*target.layout, true);
  signature_.push_back(source);
  arguments_.push_back(address_of(target));
  const AddressRange written(target);
  for (const Operand& operand : operands_) {
    if (!written.meets(AddressRange(*operand.node)) || arguments_.back() == 0) continue;  // `explain` allocates none.
    if (const Overlap overlap = overlap_of(target, *operand.node); overlap != Overlap::None) {
      signature_.insert(signature_.end(),
                        {static_cast<std::uint64_t>(Tag::Alias), operand.slot, static_cast<std::uint64_t>(overlap)});
    }
  }
}

}  // namespace weft::runtime
