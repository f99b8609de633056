#include "runtime/interpreter/slabs.hpp"

#include <algorithm>
#include <cstdlib>

namespace weft::runtime {
namespace {

using graph::absent;
using graph::AxisRead;
using graph::Graph;
using graph::NodeId;
using Kind = graph::NodeKind;

/// A deferred node is computed again for each stored node that needs it.
constexpr std::size_t most_repeats = 4;
/// Bounds the depth of the recursion, and the slabs that are held at once.
constexpr int most_deferred_under_one = 256;

/// Whether a reshape splits or merges no axis, other than to make `except`.
bool keeps_axes(const graph::Node& reshape, int except = absent) {
  int axis = 0;
  return std::ranges::all_of(reshape.as<kind::Reshape>().groups, [&](const AxisGroup& group) {
    const bool is_excepted = group.outputs == 1 && axis == except;
    axis += static_cast<int>(group.outputs);
    return is_excepted || (group.inputs <= 1 && group.outputs <= 1);
  });
}

/// Whether a box of a view reads a box of its input, and no element for two of its own.
bool reads_once(const graph::Node& view) {
  for (int axis = 0; axis < std::ssize(view.shape); ++axis) {
    if (view.shape[axis].value > 1 && std::ranges::count(view.reads(), axis, &AxisRead::axis) != 1) return false;
  }
  return std::ranges::all_of(view.reads(),
                             [](const AxisRead& read) { return read.window == absent && read.edge == Edge::None; });
}

/// Decides from the results backwards.
class Planner {
 public:
  explicit Planner(const Graph& graph) : graph_(graph), plans_(graph.nodes.size()), uses_(graph.nodes.size()) {}

  std::vector<SlabPlan> run() && {
    for (const graph::Result& result : graph_.results) uses_[result.node].is_needed_whole = true;
    for (NodeId id = graph_.size(); id-- > 0;) {
      plans_[id].is_deferred = try_to_defer(id);
      if (!plans_[id].is_deferred) uses_[id].stored_readers = {id};
      for (std::size_t i = 0; i < graph_[id].inputs.size(); ++i) add_use(id, i);
    }
    for (NodeId id = 0; id < graph_.size(); ++id) weigh(id);
    find_last_uses();
    return std::move(plans_);
  }

 private:
  struct Uses {
    bool is_needed_whole = false;
    bool is_sliced = false;
    int readers = 0;
    std::vector<NodeId> stored_readers;  ///< Directly, or through deferred nodes.
    int deferred_under = 0;              ///< Of a stored node.
  };

  bool try_to_defer(NodeId id) {
    const graph::Node& node = graph_[id];
    const Uses& uses = uses_[id];
    const bool has_boxes = node.kind() == Kind::Elementwise || node.kind() == Kind::Reduce ||
                           node.kind() == Kind::Gather || node.kind() == Kind::Reshape ||
                           (node.kind() == Kind::View && reads_once(node));
    // In a chain of stencils, the boxes that a slab needs would multiply at each step.
    if (!has_boxes || uses.is_needed_whole || (uses.is_sliced && uses.readers > 1) || !is_large(node)) return false;
    const auto is_full = [&](NodeId reader) { return uses_[reader].deferred_under == most_deferred_under_one; };
    if (std::ranges::any_of(uses.stored_readers, is_full)) return false;
    for (const NodeId reader : uses.stored_readers) ++uses_[reader].deferred_under;
    return true;
  }

  [[nodiscard]] bool reads_boxes(NodeId id, std::size_t number) const {
    const graph::Node& node = graph_[id];
    const graph::Node& input = graph_[node.inputs[number]];
    if (input.kind() == Kind::Reshape && !keeps_axes(input, node.kind() == Kind::Reduce ? node.axis() : absent))
      return false;
    switch (node.kind()) {
      case Kind::Elementwise:
      case Kind::Reduce: return true;
      case Kind::Gather: return number > 0;
      case Kind::View: return reads_once(node);
      case Kind::Reshape: return plans_[id].is_deferred || keeps_axes(node);
      case Kind::Load:
      case Kind::Scalar:
      case Kind::Constant:
      case Kind::Iota:
      case Kind::Scatter:
      case Kind::Concat:
      case Kind::Scan:
      case Kind::Loop:
      case Kind::Call: break;
    }
    return false;
  }

  void add_use(NodeId id, std::size_t number) {
    Uses& uses = uses_[graph_[id].inputs[number]];
    uses.is_needed_whole |= !reads_boxes(id, number);
    if (uses.is_needed_whole) return;
    ++uses.readers;
    uses.is_sliced |= number == 0 && std::ranges::count(graph_[id].reads(), absent, &AxisRead::start) !=
                                         std::ssize(graph_[id].reads());
    for (const NodeId reader : uses_[id].stored_readers) {
      if (std::ranges::count(uses.stored_readers, reader) == 0) uses.stored_readers.push_back(reader);
    }
    uses.is_needed_whole = uses.stored_readers.size() > most_repeats;
  }

  void weigh(NodeId id) {
    const graph::Node& node = graph_[id];
    SlabPlan& plan = plans_[id];
    for (const NodeId input : node.inputs) {
      if (!plans_[input].is_deferred) continue;
      plan.reads_deferred = true;
      plan.weight = std::max(plan.weight, plans_[input].weight);
    }
    if (plan.reads_deferred && node.kind() == Kind::Reduce)
      plan.weight *= graph_[node.inputs[0]].shape[node.axis()].value;
    if (!plan.reads_deferred && node.kind() == Kind::View) plan.is_deferred = false;  // It takes no memory.
  }

  void find_last_uses() {
    for (const graph::Result& result : graph_.results) plans_[result.node].last_use = graph_.size();
    for (NodeId id = graph_.size(); id-- > 0;) {
      const NodeId use = plans_[id].is_deferred ? plans_[id].last_use : id;
      for (const NodeId input : graph_[id].inputs) plans_[input].last_use = std::max(plans_[input].last_use, use);
    }
  }

  const Graph& graph_;
  std::vector<SlabPlan> plans_;
  std::vector<Uses> uses_;
};

/// Shrinks `source` to what a view or a gather reads for `box`, and makes the reads count from there.
void box_reads(std::span<AxisRead> reads, const Box& box, std::span<const std::uint64_t> arguments, Box& source) {
  for (std::size_t axis = 0; axis < reads.size(); ++axis) {
    AxisRead& read = reads[axis];
    if (read.is_indexed) continue;
    const std::int64_t start = read.start != absent ? static_cast<std::int64_t>(arguments[read.start]) : 0;
    const std::int64_t skipped = read.axis != absent ? read.step.value * box.start[read.axis] : 0;
    const std::int64_t reach = read.axis != absent ? read.step.value * (box.shape[read.axis] - 1) : 0;
    source.start[axis] = start + read.offset + skipped + std::min<std::int64_t>(reach, 0);
    source.shape[axis] = std::abs(reach) + 1;
    read.offset += skipped - source.start[axis];
  }
}

void copy_axis(const Box& from, std::size_t from_axis, Box& to, std::size_t to_axis) {
  to.start[to_axis] = from.start[from_axis];
  to.shape[to_axis] = from.shape[from_axis];
}

}  // namespace

bool is_large(const graph::Node& node) {
  double size = 1;
  for (const graph::Dim extent : node.shape) size *= static_cast<double>(extent.value);
  return size > slab_size;
}

Box Box::around(const graph::Node& node) {
  const Shape shape = shape_of(node.shape);
  Shape start = shape;
  std::ranges::fill(start, 0);
  return {start, shape};
}

std::vector<SlabPlan> plan_slabs(const Graph& graph) { return Planner(graph).run(); }

BoxedNode boxed(const Graph& graph, NodeId id, const Box& box, std::span<const std::uint64_t> arguments) {
  BoxedNode part{graph[id], {}};
  graph::Node& node = part.node;
  for (std::size_t axis = 0; axis < node.shape.size(); ++axis) node.shape[axis] = {box.shape[axis]};
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    Box& input = part.inputs.emplace_back(Box::around(graph[node.inputs[i]]));
    if (node.kind() == Kind::Reduce) {
      for (int axis = 0; axis < std::ssize(node.shape); ++axis)
        copy_axis(box, axis, input, axis < node.axis() ? axis : axis + 1);
    } else if (node.kind() == Kind::Reshape) {
      AxisGroup done;
      for (const AxisGroup& group : node.as<kind::Reshape>().groups) {
        if (group.inputs == 1 && group.outputs == 1) copy_axis(box, done.outputs, input, done.inputs);
        done = {done.inputs + group.inputs, done.outputs + group.outputs};
      }
    } else if (node.kind() != Kind::Elementwise && i == 0) {
      box_reads(node.reads(), box, arguments, input);
    } else if (!input.shape.empty()) {
      input = box;
    }
  }
  return part;
}

}  // namespace weft::runtime
