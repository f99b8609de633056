#pragma once

// Along which axis each node's elements follow the split of its operands, and which nodes cross that split. A spread
// only says where a value is cheapest to compute: any process can compute any box of a node that is no barrier.

#include <cstdint>
#include <vector>

#include "mpi/node_list.hpp"

namespace weft::mpi {

struct Spread {
  /// Gives each process the positions whose operands it holds. With no axis, each gets all.
  [[nodiscard]] Division division(const Shape& shape, int processes) const;

  int axis = no_axis;
  /// Position `i` lies at about `origin + step * i` in this division. Without one, the axis is shared out evenly.
  const Division* source = nullptr;
  double origin = 0, step = 1;
  std::int64_t weight = 0;  ///< The bytes of the operand that it follows. Where two differ, the heavier decides.
  bool is_turned = false;   ///< A transpose has put another axis first, along which a new tensor is to be split.
};

class Spreads {
 public:
  explicit Spreads(const NodeList& expression);

  [[nodiscard]] const Spread& of(const Node& node) const { return facts_of(node).spread; }
  /// Whether any tensor under the node is not replicated.
  [[nodiscard]] bool reads_split(const Node& node) const { return facts_of(node).reads_split; }
  [[nodiscard]] bool is_barrier(const Node& node) const { return facts_of(node).is_barrier; }
  /// Whether it is a barrier, or has one under it, or a node that is read across.
  [[nodiscard]] bool has_barrier(const Node& node) const { return facts_of(node).has_barrier; }
  /// Whether it has more under it than a few operations for each element.
  [[nodiscard]] bool is_costly(const Node& node) const { return facts_of(node).is_costly; }
  /// Whether a Call takes the split axis within its rows.
  [[nodiscard]] bool crosses_split(const Node& call) const { return facts_of(call).crosses_split; }
  /// Whether it has no spread, and yet is too large for every process to have all of it.
  [[nodiscard]] bool needs_splitting(const Node& node) const;
  /// Who computes which part of it, where it is to be stored.
  [[nodiscard]] Division division_for(const Node& node, int processes) const;
  /// How a new tensor of the node's values is shared out.
  [[nodiscard]] SplitAxis split_for(const Node& node) const;

  /// The nodes that all processes must compute together, or that may throw, and that have no other such node under
  /// them. A loop is there as its Body.
  [[nodiscard]] const std::vector<const Node*>& first_barriers() const { return first_barriers_; }
  /// Costly nodes with no barrier under them, of which every process would need what all the others compute.
  [[nodiscard]] const std::vector<const Node*>& read_across() const { return read_across_; }

  /// Whether there is none of either.
  [[nodiscard]] bool is_ready_to_write() const { return first_barriers_.empty() && read_across_.empty(); }

  /// Adds the node if it is costly, or in place of a broadcast or the like, the costly ones under it.
  void add_worth_storing(const Node& node, std::vector<const Node*>& nodes) const;

 private:
  struct Facts {
    Spread spread;
    bool reads_split = false, crosses_split = false;
    bool is_barrier = false, has_barrier = false, is_costly = false;
    std::int64_t replicated_bytes = 0;  ///< Of the largest replicated tensor under it.
  };

  class Rules;

  [[nodiscard]] const Facts& facts_of(const Node& node) const { return facts_[expression_.id_of(node)]; }
  /// Returns whether it found any.
  bool find_read_across(const NodeList::Entry& entry, const Spread& spread);

  const NodeList& expression_;
  std::vector<Facts> facts_;
  std::vector<const Node*> first_barriers_, read_across_;
};

/// The first axis of a scatter's values along which two of them may reach one element, or no_axis.
[[nodiscard]] int first_colliding_axis(const Node& scatter);

}  // namespace weft::mpi
