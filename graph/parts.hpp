#pragma once

// The parts from which the attributes of a graph's nodes are made.

#include <array>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

#include <weft/detail/op.hpp>

#include "core/storage/overlap.hpp"
#include "graph/attributes.hpp"
#include "graph/axis_groups.hpp"

namespace weft::graph {

using detail::Op;
using runtime::AxisGroup;
using runtime::Edge;
using runtime::Overlap;
using runtime::Reducer;
using runtime::Update;

/// A position in Graph::nodes.
using NodeId = int;
/// A position among the words that a kernel is called with: addresses, scalars and the starts of slices.
using Slot = int;
inline constexpr int absent = -1;

/// An extent, a stride or a step: a constant, or a symbol whose value comes with the call.
struct Dim {
  static constexpr Dim symbol(int number) { return {number, true}; }

  std::int64_t value = 0;  ///< The symbol's number, if it is one.
  bool is_symbol = false;

  friend bool operator==(const Dim&, const Dim&) = default;

  static auto fields(auto& self) { return std::tie(self.value, self.is_symbol); }
};
using Dims = std::vector<Dim>;

/// The values of extents that are constants.
[[nodiscard]] Shape shape_of(const Dims& dims);

struct Stride {
  Dim dim;
  bool is_dense = false;  ///< In place of `dim`: the next axis's stride times that axis's extent.

  static auto fields(auto& self) { return std::tie(self.dim, self.is_dense); }
};

/// Which of the numbers in complex memory a real node loads or stores. See split_complex.hpp.
enum class Part : std::uint8_t { Whole, Real, Imaginary };

/// The memory of an operand or a target.
struct Memory {
  Slot address = absent;
  std::vector<Stride> strides;  ///< In whole elements.
  Part part = Part::Whole;

  /// How many of the node's numbers a whole element holds, and which of them is the node's.
  [[nodiscard]] std::int64_t parts() const { return part == Part::Whole ? 1 : 2; }
  [[nodiscard]] std::int64_t part_offset() const { return part == Part::Imaginary ? 1 : 0; }
  static auto fields(auto& self) { return std::tie(self.address, self.strides, self.part); }
};

/// How a view reads one axis of its input: at `start + offset + step * index[axis] + index[window]`.
struct AxisRead {
  int axis = absent;
  Dim step{1};
  Slot start = absent;
  std::int64_t offset = 0;
  int window = absent;  ///< These three are as in runtime::AxisMap.
  Edge edge = Edge::None;
  bool is_indexed = false;

  /// Whether it walks all of an axis that has the same extent on both sides.
  [[nodiscard]] bool is_whole() const { return axis != absent && start == absent && offset == 0; }

  /// Whether it reads one known position. In a graph as it was captured, the axis then has extent 1.
  [[nodiscard]] bool is_dropped() const { return axis == absent && start == absent && !is_indexed; }
  static auto fields(auto& self) {
    return std::tie(self.axis, self.step, self.start, self.offset, self.window, self.edge, self.is_indexed);
  }
};

/// The compiler splits a long reduction in two. See graph/reduction_order.hpp.
enum class ReducePart : std::uint8_t {
  Whole,
  Blocks,   ///< Keeps the axis, with one result for each block.
  Totals,   ///< Joins those results.
  Running,  ///< A scan, as the schedule sees it.
};

/// How the compiler has decided that a dot is computed.
enum class DotMethod : std::uint8_t {
  Chains,  ///< As the CPU does. A third input there is a mask, outside which no result is used.
  /// The same, where whole blocks of a factor are likely to be zero. See codegen/rewrite/mask_products.hpp.
  SparseChains,
  TensorCores,  ///< Its factors may be narrower than its result.
  /// The first factor is a score, whose softmax along the axis takes its place. Two more inputs have one more axis,
  /// along which their dot stands in the score wherever that has a Constant that `is_score`.
  Attention,
};

/// The parts of a loop. See kind::Loop.
enum class LoopRole : std::uint8_t {
  Steps,  ///< Stands for the loop. Its one extent is the number of steps, or with a condition their limit.
  State,  ///< Of the Steps and an initial value: the state before a step.
  Input,  ///< Of the Steps and an array: the slice that a step reads.
  Body,   ///< Of the Steps, each State with its next value, and then other values that may be stacked.
  Last,   ///< Of the Body and a State: its value after the last step.
  Stack,  ///< Of the Body and a node under it: its value in every step.
  /// These two take the place of the others where a step has become a graph of its own. See loops/outline.hpp.
  Outlined,  ///< Of what the steps read. Its one extent is their number.
  Output,    ///< Of an Outlined node: the last or stacked values of the step's result with that number.
};

constexpr std::string_view name_of(LoopRole role) {
  constexpr std::array<std::string_view, 8> names = {"steps", "state", "input",    "body",
                                                     "last",  "stack", "outlined", "output"};
  return names[static_cast<std::size_t>(role)];
}

/// What one array is to a Call.
struct CallRole {
  int result = absent;      ///< Absent for an input.
  bool is_shared = false;   ///< It has rank 0, and goes with every position in the batch.
  bool is_complex = false;  ///< Its last axis holds the two parts.

  static auto fields(auto& self) { return std::tie(self.result, self.is_shared, self.is_complex); }
};

}  // namespace weft::graph
