#pragma once

// From boxes of an expression's roots back to the boxes of each node that they need, and then forwards again to an
// expression on the host that computes just those.

#include <functional>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "mpi/node_list.hpp"

namespace weft::mpi {

struct Wanted {
  int id;
  Box box;
};

class Footprints {
 public:
  /// The expression must outlive it. Its loops have no condition, and list what they stack among their values.
  Footprints(const NodeList& expression, std::span<const Wanted> wanted);

  [[nodiscard]] std::span<const Box> of(int id) const { return boxes_[id]; }
  /// By the array's place in the expression.
  [[nodiscard]] std::span<const Box> of_array(int array) const { return array_boxes_[array]; }
  /// The elements of the states that its loops carry from step to step.
  [[nodiscard]] std::int64_t count_carried() const;

  /// Gives a box of a given node, or of a window on an array.
  using Leaf = std::function<NodeRef(int id, const Box& box)>;
  /// A part that contains each wanted box. Outside it, the last state of a loop may hold anything.
  [[nodiscard]] std::vector<Part> build(std::span<const Wanted> wanted, const Leaf& leaf) const;

 private:
  class Builder;

  /// A loop runs on more than is wanted of it. At each step, what is right shrinks by what a step reads around it.
  struct OfLoop {
    std::vector<std::vector<Box>> held, computed;  ///< By state: what the steps carry, and what they update.
    std::vector<Wanted> stacked;
    std::shared_ptr<const Footprints> step;
  };

  void read(int id, const Box& box);
  void want_of_loop(int result, const Box& box);
  void read_loop(int body);

  const NodeList& expression_;
  std::vector<std::vector<Box>> boxes_, array_boxes_;
  std::unordered_map<int, OfLoop> loops_;
};

}  // namespace weft::mpi
