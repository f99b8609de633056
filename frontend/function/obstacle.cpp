#include "frontend/function/obstacle.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "runtime/calls/calls.hpp"

namespace weft::runtime {
namespace {

/// These are primes, so an operation that needs a divisible extent throws an error with its own name.
constexpr std::int64_t short_extent = 1031;
constexpr std::int64_t long_extent = 2063;

/// The operation that this node of two graphs comes from, if it divides or compares an extent in which they differ.
std::string_view operation_at(const graph::Graph& a, const graph::Graph& b, graph::NodeId id) {
  const graph::Node& node = a[id];
  if (node.inputs.empty()) return {};
  const graph::Node& input = a[node.inputs[0]];
  const graph::Dims& other_shape = b[node.inputs[0]].shape;
  if (input.shape.size() != other_shape.size()) return {};
  const bool finds_middle = node.is(calls::middle);
  if (finds_middle && input.shape.back() != other_shape.back()) return "median";
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    const graph::AxisRead& read = node.reads()[axis];
    if (read.axis == graph::absent || input.shape[axis] == other_shape[axis]) continue;
    if (std::abs(read.step.value) > 1)
      return read.window != graph::absent ? "sliding_window with a step" : "a slice with a step";
    if (std::ranges::count(node.reads(), read.axis, &graph::AxisRead::axis) > 1) return "diagonal or trace";
  }
  return {};
}

}  // namespace

std::string obstacle_in(const Callable& function, const std::vector<Spec>& specs, std::size_t open_count) {
  std::vector<graph::Graph> graphs;
  for (const std::int64_t extent : {short_extent, long_extent}) {
    try {
      graphs.push_back(take_sample(function, specs, {std::vector(open_count, extent)}).graph);
    } catch (const Error& error) {
      return fmt::format("with each -1 as {}, {}", extent, error.what());
    }
  }
  if (graphs[0].size() != graphs[1].size())
    return "it has an operation for each position along an extent that is not known, as unstack gives";
  for (graph::NodeId id = 0; id < graphs[0].size(); ++id) {
    if (const std::string_view name = operation_at(graphs[1], graphs[0], id); !name.empty())
      return fmt::format("it applies {} to an extent that is not known", name);
  }
  return "it divides or compares an extent that is not known, as array_split, convolve and the order of an einsum do";
}

}  // namespace weft::runtime
