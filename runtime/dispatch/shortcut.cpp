#include "runtime/dispatch/shortcut.hpp"

#include <algorithm>
#include <span>
#include <tuple>

#include "core/storage/overlap.hpp"

namespace weft::runtime {

bool Shortcut::record(const Store& store) {
  using Token = detail::Formula::Token;
  const Node& target = *store.target;
  const AddressRange written(target);
  target_layout_ = 0;
  formula_ = *store.source->formula;
  leaf_count_ = target_slot_ = 0;
  // Leaves take slots in order. Two of them share a slot exactly when flattening the call would merge them.
  using Key = std::tuple<std::uint64_t, std::uint64_t, DType>;
  std::array<Key, detail::max_formula_steps> keys;
  for (const Token step : std::span(formula_.steps, static_cast<std::size_t>(formula_.size))) {
    if (step.op != Token::node && step.op != Token::scalar) continue;
    const detail::Slot& slot = store.source->slots[leaf_count_];
    Leaf& leaf = leaves_[leaf_count_++] = {};
    Key key{};
    if (step.op == Token::scalar) {
      key = {slot.scalar.identity, scalar, step.dtype};
    } else {
      if (!is_stored(*slot.node)) return false;
      const AddressRange read(*slot.node);
      const std::intptr_t distance =
          reinterpret_cast<std::intptr_t>(data_of(*slot.node)) - reinterpret_cast<std::intptr_t>(data_of(target));
      leaf.layout = record_of(*slot.node->layout).id;
      leaf.clear_below = distance + (written.begin - read.end);
      leaf.clear_above = distance + (written.end - read.begin);
      leaf.is_target = written.meets(read);
      if (leaf.is_target && overlap_of(target, *slot.node) != Overlap::Same) return false;
      key = {reinterpret_cast<std::uintptr_t>(data_of(*slot.node)), leaf.layout, step.dtype};
    }
    leaf.slot = static_cast<std::uint8_t>(std::find(keys.begin(), keys.begin() + target_slot_, key) - keys.begin());
    leaf.is_repeat = leaf.slot < target_slot_;
    if (!leaf.is_repeat) keys[target_slot_++] = key;
  }
  target_dtype_ = target.dtype;
  target_layout_ = record_of(*target.layout).id;
  return true;
}

}  // namespace weft::runtime
