#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "frontend/function/holders.hpp"
#include "frontend/function/sample.hpp"

namespace weft::runtime {

/// What a sample took from outside its parameters. It stands for the direct call only while all of that is as it was.
class Dependencies {
 public:
  /// Copies the values that the function read at once, so it must follow the sample directly.
  explicit Dependencies(const Sample& sample);

  /// Whether a tensor, a view or a Lazy that it used has been destroyed.
  [[nodiscard]] bool is_any_destroyed() const;
  /// Whether one has been replaced or rebound, or its container swapped.
  [[nodiscard]] bool is_any_replaced() const;
  /// Whether a value that it read at once, as `eval`, `item` and a mask do, is now another. It takes locks.
  [[nodiscard]] bool is_any_rewritten() const;
  [[nodiscard]] bool are_unchanged() const { return !is_any_destroyed() && !is_any_replaced() && !is_any_rewritten(); }

  /// To a gradient, a tensor stands for its elements however the loss reads them, but a sample takes each parameter for
  /// a tensor of its own. Throws Error if that makes a difference for these arguments.
  void require_apart(std::span<const detail::FunctionArgument> arguments) const;

 private:
  struct Snapshot {
    NodeRef elements;
    std::shared_ptr<const NodeRef> copy;
  };
  /// Some operands of the function's gradients.
  struct Operands {
    void add_leaves(const NodeRef& root, std::span<const NodeRef> all_parameters);

    std::vector<std::size_t> parameters;
    std::vector<NodeRef> stored;
  };

  void add_snapshot(const Node& stored);

  std::vector<NodeRef> stored_;
  std::vector<std::shared_ptr<const HandleWatch>> watches_;
  Holders holders_;
  std::vector<Snapshot> snapshots_;
  bool reads_group_ = false;  ///< A snapshot would gather the tensor, so it counts as rewritten.
  Operands gradient_inputs_;
  Operands loss_operands_;
};

}  // namespace weft::runtime
