#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <weft/detail/argument.hpp>

#include "core/storage/node.hpp"
#include "graph/graph.hpp"

namespace weft::runtime {

inline std::uint64_t hash_of(std::span<const std::uint64_t> signature) {
  // A sum of products, which the CPU can overlap. A chain of `mix` would make each word wait for the one before.
  std::uint64_t sum = 0;
  std::uint64_t factor = 0x9E3779B97F4A7C15ULL;
  for (const std::uint64_t word : signature) {
    sum += word * factor;
    factor += 0xD6E8FEB86659FD92ULL;
  }
  return mix(sum >> 29, sum);
}

/// Numbers things by a key of two words. Clearing it takes no time.
class IdentityTable {
 public:
  static constexpr std::uint32_t unset = UINT32_MAX;

  void clear() {
    ++generation_;
    count_ = 0;
  }
  /// The key's number, which is `unset` for a new key. It stays valid until the next call.
  std::uint32_t& operator()(std::uint64_t first, std::uint64_t second) {
    for (std::uint64_t probe = mix(second << 48, first);; ++probe) {
      Entry& entry = entries_[probe & mask_];
      if (entry.generation != generation_) {
        if (2 * ++count_ > mask_) [[unlikely]] {
          return grow_and_add(first, second);
        }
        entry = {first, second, generation_, unset};
        return entry.number;
      }
      if (entry.first == first && entry.second == second) return entry.number;
    }
  }

 private:
  struct Entry {
    std::uint64_t first, second, generation;
    std::uint32_t number;
  };
  std::uint32_t& grow_and_add(std::uint64_t first, std::uint64_t second);

  std::uint64_t mask_ = 63;
  std::vector<Entry> entries_ = std::vector<Entry>(mask_ + 1);
  std::uint64_t generation_ = 1;
  std::uint64_t count_ = 0;
};

/// One evaluation, flattened. Two calls with the same signature can run the same plan with the same sizes, and differ
/// only in their arguments. A thread reuses one FlatCall, so that flattening allocates nothing.
class FlatCall {
 public:
  struct Operand {
    const Node* node;
    std::size_t slot;
  };

  struct Scalar {
    std::uint64_t identity;
    std::size_t slot;
  };

  FlatCall() = default;
  /// One that takes parameters for operands, and so cannot be run.
  static FlatCall for_tracing() {
    FlatCall call;
    call.is_tracing_ = true;
    return call;
  }

  /// Each source broadcasts to its target. Throws ShapeError past the limit on nodes.
  void flatten(std::span<const Store> stores);
  /// The same, but each read of a stored node is an operand of its own, so it does not matter which of them coincide.
  void flatten_unshared(std::span<const Store> stores);

  /// The wiring, dtypes, layouts, sharing and overlap.
  [[nodiscard]] std::span<const std::uint64_t> signature() const { return signature_; }
  /// By graph::Slot.
  [[nodiscard]] std::vector<std::uint64_t>& arguments() { return arguments_; }
  [[nodiscard]] std::span<const Operand> operands() const { return operands_; }
  [[nodiscard]] std::span<const std::uint64_t> arguments() const { return arguments_; }
  [[nodiscard]] std::span<const Scalar> scalars() const { return scalars_; }
  [[nodiscard]] std::span<const Node* const> loop_parts() const { return loop_parts_; }
  /// Whether a large float operand is promoted to double without being asked to.
  [[nodiscard]] bool widens_float() const;
  [[nodiscard]] bool has_empty_shape() const;
  [[nodiscard]] std::size_t node_count() const { return node_count_; }

  /// The graph, with constant extents and strides.
  [[nodiscard]] graph::Graph to_graph() const;

  /// A layout whose id is in the signature, at `place`.
  struct Placed {
    const Layout* layout;
    std::uint32_t place;
    bool is_stored;  ///< An operand's or a target's. Of a lazy node, only the shape counts.
  };
  [[nodiscard]] std::span<const Placed> layouts() const { return layouts_; }
  /// The graph, and its node for each of those. There are none if the graph has left some out.
  [[nodiscard]] graph::Graph to_graph(std::vector<graph::NodeId>& nodes) const;

 private:
  class Reader;
  /// Leads the words of each entry of the signature, with a dtype in the next byte. Entries are numbered from 0.
  enum class Tag : std::uint8_t {
    Stored,   ///< The layout's id. Takes a slot.
    Scalar,   ///< Takes a slot.
    Formula,  ///< The Formula, and an entry for each leaf.
    /// Any other lazy node, with its kind from bit 16 and its number of inputs from bit 32. Then the layout's id, the
    /// inputs, and its words. The start in each AxisMap becomes 0 and takes a slot.
    Lazy,
    Result,  ///< The target's layout's id and the source. Takes a slot.
    Alias,   ///< The slot of an operand that the last result overlaps, and the Overlap. It is not numbered.
  };

  void add_stores(std::span<const Store> stores);
  std::uint32_t begin_entry(Tag tag, DType dtype);
  void add_layout(const Layout& layout, bool is_stored);
  std::uint32_t entry_of(const Node* root);
  std::uint32_t add_operand(const Node& node);
  std::uint32_t add_stored(const Node& node);
  std::uint32_t add_scalar(DType dtype, detail::ScalarValue value);
  std::uint32_t add_formula(const detail::Formula& formula, const detail::Slot* slots);
  std::uint32_t add_lazy(const NodeRecord& node);
  void add_result(const Node& target, std::uint32_t source);

  std::vector<std::uint64_t> signature_;
  std::vector<std::uint64_t> arguments_;
  std::vector<Placed> layouts_;
  std::vector<Operand> operands_;
  std::vector<Scalar> scalars_;
  std::vector<const Node*> loop_parts_;
  std::vector<const Node*> pending_;
  std::vector<std::uint32_t> inputs_;  ///< Of the node that is being added.
  std::vector<std::uint32_t> sources_;
  IdentityTable entries_;
  std::uint32_t entry_count_ = 0;
  std::size_t node_count_ = 0;
  bool is_tracing_ = false;
  bool shares_operands_ = true;
};

}  // namespace weft::runtime
