#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "core/storage/replacement.hpp"
#include "graph/attributes.hpp"
#include "runtime/plan/signature.hpp"

namespace weft::runtime {

/// Recognises a repeat of the commonest call, one formula over stored operands, without flattening it. It holds just
/// the facts on which the first call's plan relies: the steps, the layouts, which leaves are one, and the overlap.
class Shortcut {
 public:
  using Arguments = std::array<std::uint64_t, detail::max_formula_steps + 1>;

  /// Calls that a shortcut could serve have the same hash if they match.
  [[nodiscard]] static std::uint64_t hash_of(const Store& store) {
    return mix(reinterpret_cast<std::uintptr_t>(store.source->formula) + record_of(*store.target->layout).id * 0x10001,
               record_of(*store.source->layout).id);
  }

  /// False, and matches nothing, if the call is not of that kind.
  bool record(const Store& store);

  /// If the call is like the recorded one, fills in its arguments as Call would.
  [[nodiscard]] bool match(const Store& store, Arguments& arguments) const {
    const Node& target = *store.target;
    if (target_layout_ != record_of(*target.layout).id || target_dtype_ != target.dtype) return false;
    if (std::memcmp(&formula_, store.source->formula, sizeof formula_) != 0) return false;
    const auto written = reinterpret_cast<std::uintptr_t>(data_of(target));
    Arguments identities;
    for (std::size_t i = 0; i < leaf_count_; ++i) {
      const Leaf& leaf = leaves_[i];
      const detail::Slot& slot = store.source->slots[i];
      std::uint64_t identity = 0;
      if (leaf.layout == scalar) {
        identity = slot.scalar.identity;
        arguments[leaf.slot] = slot.scalar.bits;
      } else {
        if (!is_stored(*slot.node) || record_of(*slot.node->layout).id != leaf.layout || is_outdated(*slot.node))
          return false;
        identity = arguments[leaf.slot] = reinterpret_cast<std::uintptr_t>(data_of(*slot.node));
        const auto distance = static_cast<std::int64_t>(identity - written);
        if (leaf.is_target ? distance != 0 : distance > leaf.clear_below && distance < leaf.clear_above) return false;
      }
      if (leaf.is_repeat && identities[leaf.slot] != identity) return false;
      identities[leaf.slot] = identity;
    }
    arguments[target_slot_] = written;
    return true;
  }

 private:
  static constexpr std::uint64_t scalar = 0;  ///< No layout has this id.

  struct Leaf {
    std::uint64_t layout = scalar;
    /// Its first element may not lie between these distances from the target's.
    std::int64_t clear_below = 0, clear_above = 0;
    std::uint8_t slot = 0;
    bool is_repeat = false;  ///< It is an earlier leaf again.
    bool is_target = false;
  };

  std::uint64_t target_layout_ = 0;
  DType target_dtype_{};
  std::uint8_t target_slot_ = 0;
  std::uint8_t leaf_count_ = 0;
  detail::Formula formula_{detail::Op{}, DType{}};
  std::array<Leaf, detail::max_formula_steps> leaves_;
};

}  // namespace weft::runtime
