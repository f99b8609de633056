#include "codegen/stages/position.hpp"

#include <algorithm>

namespace weft::codegen {
namespace {

using graph::absent;

/// Of both sides together, if it is a pad and that is a constant.
std::optional<std::int64_t> pad_width(const SizedGraph& sized, const graph::AxisRead& read, const Index& input_extent,
                                      const graph::Dims& domain) {
  if (read.edge == graph::Edge::None || read.axis == absent) return std::nullopt;
  const std::optional<std::int64_t> width = (sized.index_of(domain[read.axis]) - input_extent).constant();
  return width > 0 ? width : std::nullopt;
}

/// The start of a slice is not known, but the shapes leave it only so much room.
Index start_of(const SizedGraph& sized, const graph::AxisRead& read, const Index& input_extent,
               const graph::Dims& domain) {
  const auto extent_of = [&](int axis) { return axis != absent ? sized.index_of(domain[axis]) : Index(1); };
  if (read.edge != graph::Edge::None)
    return Index::argument(read.start, 0, pad_width(sized, read, input_extent, domain).value_or(-1));
  const Index reach = (extent_of(read.axis) - 1) * sized.index_of(read.step);
  const bool is_forward = !read.step.is_symbol && read.step.value > 0;
  const std::optional<std::int64_t> lowest = is_forward ? 0 : (reach * -1).constant();
  const std::optional<std::int64_t> highest =
      (input_extent - extent_of(read.window) - (is_forward ? reach : 0)).constant();
  if (lowest && highest) return Index::argument(read.start, *lowest, *highest);
  const auto limit = std::ranges::find(sized.starts, read.start, &graph::Assumptions::Start::slot);
  return Index::argument(read.start, 0, limit != sized.starts.end() ? limit->highest : -1);
}

/// For a position that is less than `extent` outside the axis. Clamps alone need no division, and show fusion and
/// peel_borders how far they move it.
Index within_one_period(const Index& extent, graph::Edge edge, const Index& position) {
  const auto clamped = [&](const Index& low, const Index& high) { return min(max(position, low), high); };
  if (edge == graph::Edge::Reflect) return clamped(0, extent - 1) * 2 - position;
  if (edge == graph::Edge::Symmetric) return clamped(-1, extent - 1) + clamped(0, extent) - position;
  return position + extent * (clamped(0, extent - 1) - clamped(-1, extent));
}

Index within(const Index& extent, graph::Edge edge, const Index& start, const Index& steps, bool is_near) {
  if (edge == graph::Edge::None) return start + steps;
  if (extent == 1) return 0;
  if (edge == graph::Edge::Nearest) return min(max(steps - start, 0), extent - 1);
  if (is_near) return within_one_period(extent, edge, steps - start);
  const Index period = edge == graph::Edge::Wrap ? extent : extent * 2 - (edge == graph::Edge::Reflect ? 2 : 0);
  const Index phase = (steps + period - start % period) % period;
  return edge == graph::Edge::Wrap ? phase : min(phase, period - (edge == graph::Edge::Symmetric ? 1 : 0) - phase);
}

bool has_quotient(const Index& index) {
  bool has_one = false;
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    has_one = has_one || (atom->kind == Atom::Kind::Divide && !atom->variables.empty());
  });
  return has_one;
}

Position through_view(const SizedGraph& sized, const graph::Node& view, const Position& position,
                      std::span<const Index> gathered) {
  const graph::Dims& input = sized.graph[view.inputs[0]].shape;
  Position mapped;
  auto next_gathered = gathered.begin();
  for (std::size_t axis = 0; axis < input.size(); ++axis) {
    const graph::AxisRead& read = view.reads()[axis];
    Index steps = read.offset;
    // Where a window's axes have been merged, a clamp shows fusion how far a remainder reaches.
    const auto along = [&](int own) {
      constexpr std::int64_t longest_window = 32;
      const graph::Dim taps = domain_of(sized.graph, view)[own];
      const bool is_merged = read.window != absent && has_quotient(position[own]);
      return is_merged && !taps.is_symbol && taps.value <= longest_window ? min(max(position[own], 0), taps.value - 1)
                                                                          : position[own];
    };
    if (read.axis != absent) steps += along(read.axis) * sized.index_of(read.step);
    if (read.window != absent) steps += along(read.window);
    const Index extent = sized.index_of(input[axis]);
    const graph::Dims& domain = domain_of(sized.graph, view);
    const Index start = read.start != absent ? start_of(sized, read, extent, domain) : 0;
    const std::optional<std::int64_t> width = pad_width(sized, read, extent, domain);
    const bool is_roll = read.edge == graph::Edge::Wrap && read.axis != absent && domain[read.axis] == input[axis];
    const bool is_near =
        is_roll || (width && (extent.constant() > width || std::ranges::count(sized.narrow_pads, read.start) > 0));
    // A roll takes the shorter way round, which leaves a long run in the middle.
    const Index shift = is_roll ? (start + extent / 2) % extent - extent / 2 : start;
    mapped.push_back(read.is_indexed ? *next_gathered++ : within(extent, read.edge, shift, steps, is_near));
  }
  return mapped;
}

/// Each remainder is written as a difference of two quotients. Where the input is contiguous, its offset then cancels
/// down to the flat index, with no division left.
Position through_reshape(const SizedGraph& sized, const graph::Node& reshape, const Position& position) {
  const std::vector<Index> input = sized.extents_of(sized.graph[reshape.inputs[0]].shape);
  Position mapped(input.size());
  graph::AxisGroup done;
  for (const graph::AxisGroup& group : reshape.as<kind::Reshape>().groups) {
    Index flat;
    for (std::size_t axis = done.outputs; axis < done.outputs + group.outputs; ++axis) {
      flat = flat * sized.index_of(reshape.shape[axis]) + position[axis];
    }
    Index inner_size = 1;
    for (std::size_t axis = done.inputs + group.inputs; axis-- > done.inputs;) {
      mapped[axis] = flat / inner_size;
      inner_size *= input[axis];
      if (axis > done.inputs) mapped[axis] = mapped[axis] - flat / inner_size * input[axis];
    }
    done = {done.inputs + group.inputs, done.outputs + group.outputs};
  }
  return mapped;
}

}  // namespace

Position input_position(const SizedGraph& sized, const graph::Node& node, const Position& position,
                        std::span<const Index> gathered) {
  return node.kind() == graph::NodeKind::Reshape ? through_reshape(sized, node, position)
                                                 : through_view(sized, node, position, gathered);
}

Position varying_part(const NodeFacts& facts, Position position) {
  for (std::size_t axis = 0; axis < position.size(); ++axis) {
    if ((facts.varying_axes >> axis & 1) == 0) position[axis] = 0;
  }
  return position;
}

std::vector<Index> gathered_positions(const SizedGraph& sized, const std::vector<NodeFacts>& facts,
                                      const graph::Node& node, const Position& position, const Index& step) {
  const std::vector<Index> domain = sized.extents_of(domain_of(sized.graph, node));
  std::vector<Index> gathered;
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    if (!node.reads()[axis].is_indexed) continue;
    const graph::NodeId indices = indices_of(node)[gathered.size()];
    Index place = facts[indices].is_in_a_step ? step : 0;
    for (std::size_t walked = 0; const Index& index : varying_part(facts[indices], position))
      place = place * domain[walked++] + index;
    gathered.push_back(Index::gathered(indices, place, sized.index_of(sized.graph[node.inputs[0]].shape[axis])));
  }
  return gathered;
}

std::vector<Index> piece_starts(const SizedGraph& sized, const graph::Node& concat) {
  std::vector<Index> starts(1);
  for (const graph::NodeId piece : concat.inputs)
    starts.push_back(starts.back() + sized.index_of(sized.graph[piece].shape[concat.axis()]));
  return starts;
}

Position piece_position(const SizedGraph& sized, const graph::Node& concat, std::size_t piece, Position position) {
  const std::vector<Index> starts = piece_starts(sized, concat);
  const Index last = starts[piece + 1] - starts[piece] - 1;
  Index& index = position[concat.axis()];
  index = index - starts[piece];
  if (piece > 0) index = max(index, 0);
  if (piece + 1 < concat.inputs.size()) index = min(index, last);
  if (last == 0) index = 0;
  return position;
}

std::vector<std::pair<Index, Index>> box_of(const SizedGraph& sized, const graph::Node& scatter) {
  const graph::Dims& domain = domain_of(sized.graph, scatter);
  std::vector<std::pair<Index, Index>> box;
  for (const Index& first : through_view(sized, scatter, Position(domain.size()), {})) {
    const int axis = scatter.reads()[box.size()].axis;
    box.emplace_back(first, first + (axis != absent ? sized.index_of(domain[axis]) : 1));
  }
  return box;
}

Position position_in_box(const SizedGraph& sized, const graph::Node& scatter, const Position& position) {
  Position within(domain_of(sized.graph, scatter).size());
  for (std::size_t axis = 0; const auto& [first, end] : box_of(sized, scatter)) {
    const int walked = scatter.reads()[axis].axis;
    const bool is_whole = end - first == sized.index_of(scatter.shape[axis]);
    if (walked != absent && end - first != 1)
      within[walked] = is_whole ? position[axis] : min(max(position[axis] - first, 0), end - first - 1);
    ++axis;
  }
  return within;
}

}  // namespace weft::codegen
