#include "mpi/spread.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/axis_groups.hpp"
#include "mpi/reading.hpp"
#include "mpi/thresholds.hpp"
#include "runtime/calls/calls.hpp"

namespace weft::mpi {
namespace {

using graph::LoopRole;
using runtime::attributes_of;
using runtime::AxisMap;
using runtime::has_role;
using runtime::IndexMap;
using runtime::NodeKind;
using runtime::record_of;

bool is_small(const Node& node) { return node.layout->shape.empty() || bytes_of(node) <= thresholds.small_bytes; }

/// For values that have lost their operands' split. If they are large, no process should have them all.
Spread even_if_large(const Node& node) {
  const auto& shape = node.layout->shape;
  const auto* const first = std::ranges::find_if(shape, [](std::int64_t extent) { return extent > 1; });
  if (is_small(node) || first == shape.end()) return {};
  return {.axis = static_cast<int>(first - shape.begin()), .weight = bytes_of(node)};
}

Spread heavier(const Spread& a, const Spread& b) {
  if (a.axis == no_axis || b.axis == no_axis) return a.axis == no_axis ? b : a;
  return a.weight > b.weight || (a.weight == b.weight && a.axis <= b.axis) ? a : b;
}

/// Position `i` on the new axis is `start + step * i` on the old.
Spread moved(Spread spread, std::int64_t axis, double start = 0, double step = 1) {
  spread.origin += spread.step * start;
  spread.step *= step;
  spread.axis = static_cast<int>(axis);
  return spread;
}

/// Whether at most half of the processes hold the operands, as they do of a batch that is sliced from a data set. A
/// product is then worth sharing out.
bool is_on_few(const Spread& spread, const Shape& shape) {
  return spread.axis != no_axis && spread.source != nullptr &&
         2 * std::abs(spread.step) * static_cast<double>(shape[spread.axis]) <=
             static_cast<double>(spread.source->shape[spread.source->axis]);
}

bool is_sliced(const IndexMap& map, int axis) {
  return std::ranges::any_of(map.axes, [axis](const AxisMap& read) { return !read.is_indexed && read.axis == axis; });
}

bool may_throw(const Node& call) {
  const auto attributes = attributes_of<kind::Call>(call);
  return attributes.callee == calls::check_index || (!attributes.callee.is_builtin() && !attributes.never_throws);
}

}  // namespace

Division Spread::division(const Shape& shape, int processes) const {
  if (axis == no_axis) return Division::everywhere(shape);
  if (source == nullptr) return Division::even(shape, axis, processes);
  const std::int64_t extent = shape[axis];
  const auto cut = [&](std::int64_t row) -> std::int64_t {
    if (row == 0 || row == source->shape[source->axis]) return (row == 0) == (step > 0) ? 0 : extent;
    constexpr double rounding = 1e-6;
    const double position = (static_cast<double>(row) - origin) / step;
    const double first = step > 0 ? std::ceil(position - rounding) : std::floor(position + rounding) + 1;
    return static_cast<std::int64_t>(std::clamp(first, 0.0, static_cast<double>(extent)));
  };
  Division division{shape, axis, {}};
  for (const Range rows : source->ranges) {
    const std::int64_t a = cut(rows.first), b = cut(rows.end);
    division.ranges.push_back(rows.is_empty() ? Range() : Range{std::min(a, b), std::max(a, b)});
  }
  return division;
}

int first_colliding_axis(const Node& scatter) {
  const IndexMap map = runtime::map_of(scatter);
  for (int axis = 0; axis < std::ssize(map.shape); ++axis) {
    if (map.shape[axis] > 1 && !is_sliced(map, axis)) return axis;
  }
  return no_axis;
}

/// The spread of one node, and whether it is a barrier.
class Spreads::Rules {
 public:
  Rules(const Spreads& spreads, const NodeList::Entry& entry)
      : spreads_(spreads), entry_(entry), node_(*entry.node), shape_(node_.layout->shape) {}

  bool is_barrier = false, crosses_split = false;

  Spread apply() {
    if (entry_.window) return of_window();
    if (entry_.inputs.empty() && !has_role(node_, LoopRole::Body)) return {};
    switch (record_of(node_).kind) {
      case NodeKind::Elementwise: return of_broadcast(0, shape_.size());
      case NodeKind::View:
      case NodeKind::Gather: return of_view();
      case NodeKind::Scatter: return of_scatter();
      case NodeKind::Reshape: return of_reshape();
      case NodeKind::Reduce: return of_reduce();
      case NodeKind::Concat: return of_concat();
      case NodeKind::Call: return of_call();
      case NodeKind::Loop: return of_loop();
      case NodeKind::Scan: is_barrier = input(0).axis == attributes_of<kind::Scan>(node_).axis; return input(0);
      case NodeKind::Load:
      case NodeKind::Scalar:
      case NodeKind::Constant:
      case NodeKind::Iota: break;
    }
    return {};
  }

 private:
  [[nodiscard]] const Spread& input(std::size_t i) const { return spreads_.facts_[entry_.inputs[i]].spread; }
  [[nodiscard]] const Node& input_node(std::size_t i) const { return *spreads_.expression_[entry_.inputs[i]].node; }

  [[nodiscard]] Spread of_window() const {
    const Array& array = entry_.window->array();
    const std::optional<Window::Course> course = entry_.window->course();
    if (!course) return array.division.is_everywhere() ? Spread() : even_if_large(node_);
    const std::int64_t weight =
        std::min(bytes_of(node_), Box::whole(array.division.shape).size() * size_of(array.dtype));
    return {course->axis, &array.division, course->origin, course->step, weight, course->is_turned};
  }

  /// Of the inputs from `first`, where they are broadcast to that rank.
  [[nodiscard]] Spread of_broadcast(std::size_t first, std::size_t rank) const {
    Spread best;
    for (std::size_t i = first; i < entry_.inputs.size(); ++i) {
      Spread spread = input(i);
      const Shape& shape = input_node(i).layout->shape;
      if (spread.axis == no_axis || shape[spread.axis] == 1) continue;
      spread.axis += static_cast<int>(rank - shape.size());
      spread.is_turned &= shape.size() == rank && shape[0] > 1;
      best = heavier(best, spread);
    }
    return best;
  }

  Spread of_view() {
    const Spread of_indices = of_broadcast(1, shape_.size());
    Spread source = input(0);
    if (source.axis == no_axis) return of_indices;
    const IndexMap map = runtime::map_of(node_);
    const AxisMap& read = map.axes[source.axis];
    if (read.is_indexed) {
      // Asking for an element costs more than sending it unasked.
      const auto has_edge = [](const AxisMap& other) { return other.edge != runtime::Edge::None; };
      const auto processes = source.source != nullptr ? std::ssize(source.source->ranges) : 2;
      is_barrier = !is_small(input_node(0)) && input_node(0).layout->size > node_.layout->size / processes &&
                   std::ranges::none_of(map.axes, has_edge);
    }
    const auto extent_of = [&](std::int64_t axis) { return axis != AxisMap::absent ? shape_[axis] : 0; };
    if (read.is_indexed || std::max(extent_of(read.axis), extent_of(read.window)) <= 1)
      return of_indices.axis != no_axis ? of_indices : even_if_large(node_);
    const bool slides = extent_of(read.window) > extent_of(read.axis);
    const bool has_later_first = std::ranges::count(std::span(map.axes).subspan(1), 0, &AxisMap::axis) > 0;
    source.is_turned = source.axis == 0 ? has_later_first && read.axis != 0 : source.is_turned && map.axes[0].axis == 0;
    auto start = static_cast<double>(std::max<std::int64_t>(read.start, 0));
    if (read.edge != runtime::Edge::None)
      start = extent_of(read.axis) > input_node(0).layout->shape[source.axis] ? -start : 0;
    return heavier(moved(source, slides ? read.window : read.axis, start, slides ? 1 : static_cast<double>(read.step)),
                   of_indices);
  }

  Spread of_scatter() {
    const IndexMap map = runtime::map_of(node_);
    const Spread base = input(0);
    const Spread values = of_broadcast(1, map.shape.size());
    if (Box::whole(map.shape).is_empty()) return base;
    Spread result = base;
    for (std::size_t axis = 0; axis < shape_.size() && values.axis != no_axis; ++axis) {
      const AxisMap& read = map.axes[axis];
      if (read.is_indexed || read.axis != values.axis) continue;
      const auto step = static_cast<double>(read.step);
      result = heavier(base, moved(values, static_cast<std::int64_t>(axis),
                                   static_cast<double>(-std::max<std::int64_t>(read.start, 0)) / step, 1 / step));
    }
    is_barrier = (result.axis != no_axis && map.axes[result.axis].is_indexed) ||
                 (values.axis != no_axis && !is_sliced(map, values.axis));
    return is_barrier && result.axis == no_axis ? even_if_large(node_) : result;
  }

  [[nodiscard]] Spread of_reshape() const {
    Spread spread = input(0);
    if (spread.axis == no_axis) return {};
    spread.is_turned = false;
    const Shape& from = input_node(0).layout->shape;
    for (std::size_t first = 0, output = 0;;) {
      const runtime::AxisGroup group = runtime::next_axis_group(from, first, shape_, output);
      if (std::cmp_less(spread.axis, first + group.inputs)) {
        if (group.outputs == 0) return even_if_large(node_);
        if (std::cmp_not_equal(spread.axis, first)) return {.axis = static_cast<int>(output), .weight = spread.weight};
        return moved(spread, static_cast<std::int64_t>(output), 0,
                     static_cast<double>(from[first]) / static_cast<double>(shape_[output]));
      }
      first += group.inputs;
      output += group.outputs;
    }
  }

  Spread of_reduce() {
    const auto reduce = attributes_of<kind::Reduce>(node_);
    Spread spread = input(0);
    if (reduce.reducer == runtime::Reducer::Dot) {
      // Partial products of a large result would cost more than sending the factor that is split along the sum.
      const bool is_summed[] = {input(0).axis == reduce.axis, input(1).axis == reduce.axis};
      const Spread& kept = input(is_summed[0] ? 1 : 0);
      spread = heavier(input(0), input(1));
      if (spread.axis == reduce.axis && kept.axis != no_axis && bytes_of(node_) >= spread.weight / 16) spread = kept;
    }
    is_barrier = spread.axis == reduce.axis;
    if (is_barrier) return even_if_large(node_);
    if (reduce.reducer == runtime::Reducer::Dot && is_on_few(spread, input_node(0).layout->shape))
      spread.source = nullptr;
    spread.is_turned &= reduce.axis != 0;
    if (spread.axis > reduce.axis) --spread.axis;
    return spread;
  }

  [[nodiscard]] Spread of_concat() const {
    const int axis = attributes_of<kind::Concat>(node_).axis;
    Spread best;
    int along_axis = 0;
    std::int64_t start = 0;
    for (std::size_t i = 0; i < entry_.inputs.size(); start += input_node(i++).layout->shape[axis]) {
      const bool is_along = input(i).axis == axis;
      along_axis += is_along && input_node(i).layout->shape[axis] > shape_[axis] / 8 ? 1 : 0;
      best = heavier(best, is_along ? moved(input(i), axis, static_cast<double>(-start)) : input(i));
    }
    if (best.axis == axis && along_axis != 1) best.source = nullptr;
    return best;
  }

  Spread of_call() {
    is_barrier = may_throw(node_);
    if (is_call_of(node_, {&calls::check_index})) return {};
    const int batch = attributes_of<kind::Call>(node_).axis;
    if (is_search(node_) && (input(0).axis == no_axis || input(0).axis == batch)) {
      is_barrier = crosses_split = input(0).axis == batch && !is_small(input_node(0));
      return input(1).axis == no_axis && is_barrier ? even_if_large(node_) : input(1);
    }
    Spread best;
    for (std::size_t i = 0; i < entry_.inputs.size(); ++i) best = heavier(best, input(i));
    if (best.axis < batch) return best;
    // A transform or a solver is worth moving its operands for, so that each process has whole rows.
    const auto* const longest = std::max_element(shape_.begin(), shape_.begin() + batch);
    if (batch > 0 && *longest > 1 && !attributes_of<kind::Call>(node_).callee.is_builtin())
      return {.axis = static_cast<int>(longest - shape_.begin()), .weight = best.weight};
    is_barrier = crosses_split = true;
    return even_if_large(node_);
  }

  /// A guess for a loop's results, which only `split_for` sees: their spread is known once the loop has run.
  Spread of_loop() {
    is_barrier = has_role(node_, LoopRole::Body);
    if (is_barrier) return {};
    const Node& value = *record_of(node_).inputs()[1];
    const Spread initial = has_role(node_, LoopRole::Last) ? spreads_.of(*record_of(value).inputs()[1]) : Spread();
    return initial.axis != no_axis ? initial : even_if_large(node_);
  }

  const Spreads& spreads_;
  const NodeList::Entry& entry_;
  const Node& node_;
  const Shape& shape_;
};

Spreads::Spreads(const NodeList& expression) : expression_(expression) {
  facts_.reserve(expression.size());
  for (const NodeList::Entry& entry : expression.entries()) {
    Rules rules(*this, entry);
    Facts facts{rules.apply()};
    facts.crosses_split = rules.crosses_split;
    if (entry.window) {
      const Array& array = entry.window->array();
      facts.reads_split = !array.division.is_everywhere();
      if (!facts.reads_split) facts.replicated_bytes = bytes_of(*array.own->node);
    }
    for (const int input : entry.inputs) {
      facts.reads_split |= facts_[input].reads_split;
      facts.has_barrier |= facts_[input].has_barrier;
      facts.is_costly |= facts_[input].is_costly;
      facts.replicated_bytes = std::max(facts.replicated_bytes, facts_[input].replicated_bytes);
    }
    const NodeKind kind = record_of(*entry.node).kind;
    facts.is_costly |=
        !entry.inputs.empty() && (kind == NodeKind::Reduce || kind == NodeKind::Scan || kind == NodeKind::Call);
    facts.is_barrier = rules.is_barrier;
    if (!rules.is_barrier && !facts.has_barrier && facts.is_costly)
      facts.has_barrier = find_read_across(entry, facts.spread);
    if (rules.is_barrier && !facts.has_barrier) first_barriers_.push_back(entry.node);
    facts.has_barrier |= rules.is_barrier;
    facts_.push_back(facts);
  }
}

bool Spreads::find_read_across(const NodeList::Entry& entry, const Spread& spread) {
  const auto may_be_across = [this](int input) {
    return facts_[input].is_costly && facts_[input].spread.axis != no_axis;
  };
  if (std::ranges::none_of(entry.inputs, may_be_across)) return false;
  Box row = Box::whole(entry.node->layout->shape);
  if (spread.axis != no_axis) row.set(spread.axis, {row.shape[spread.axis] / 2, row.shape[spread.axis] / 2 + 1});
  if (seam_in(*entry.node, row)) return false;
  const std::size_t known = read_across_.size();
  for (std::size_t i = 0; const Box& read : reading_of(*entry.node, row).inputs) {
    const int input = entry.inputs[i++];
    const Node& operand = *expression_[input].node;
    const int axis = facts_[input].spread.axis;
    if (may_be_across(input) && !read.is_empty() &&
        read.shape[axis] > std::max<std::int64_t>(operand.layout->shape[axis] / 2, 1))
      add_worth_storing(operand, read_across_);
  }
  return read_across_.size() > known;
}

void Spreads::add_worth_storing(const Node& node, std::vector<const Node*>& nodes) const {
  constexpr std::int64_t most_growth = 16;
  std::set<int, std::greater<>> pending = {expression_.id_of(node)};
  while (!pending.empty()) {
    const int id = pending.extract(pending.begin()).value();
    const NodeList::Entry& entry = expression_[id];
    if (!facts_[id].is_costly) continue;
    const bool repeats = record_of(*entry.node).kind == NodeKind::View &&
                         entry.node->layout->size > expression_[entry.inputs[0]].node->layout->size;
    if (repeats || bytes_of(*entry.node) / most_growth > std::max(facts_[id].spread.weight, most_host_bytes)) {
      pending.insert(entry.inputs.begin(), entry.inputs.end());
    } else {
      nodes.push_back(entry.node);
    }
  }
}

bool Spreads::needs_splitting(const Node& node) const {
  const Facts& facts = facts_of(node);
  return facts.spread.axis == no_axis && !is_small(node) && bytes_of(node) > facts.replicated_bytes;
}

Division Spreads::division_for(const Node& node, int processes) const {
  const Spread spread = needs_splitting(node) ? even_if_large(node) : of(node);
  const bool is_in_row = record_of(node).kind == NodeKind::Call && spread.axis >= attributes_of<kind::Call>(node).axis;
  return (is_in_row && needs_splitting(node) ? Spread() : spread).division(node.layout->shape, processes);
}

SplitAxis Spreads::split_for(const Node& node) const {
  const Facts& facts = facts_of(node);
  if (facts.spread.axis != no_axis) return {facts.spread.is_turned ? 0 : facts.spread.axis};
  // A tensor of one row has no axis to follow, and yet is split.
  if (const auto& window = expression_[expression_.id_of(node)].window;
      window && is_whole_array(node) && window->array().division.axis != no_axis)
    return {window->array().division.axis};
  return {needs_splitting(node) ? 0 : SplitAxis::none};
}

}  // namespace weft::mpi
