#include "graph/assumptions.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <utility>

#include "graph/generalize.hpp"
#include "graph/reduction_order.hpp"

namespace weft::graph {
namespace {

/// Of a window, a step, a pad or the margin that a slice leaves.
constexpr std::int64_t widest_border = 32;
/// A plan for a shorter axis would put its vectors along another, and be many times slower once that axis grew.
constexpr double least_estimate = 32;
constexpr double most_raised_estimate = 1024;

std::int64_t value_of(Dim dim, std::span<const std::int64_t> symbols) {
  return dim.is_symbol ? symbols[static_cast<std::size_t>(dim.value)] : dim.value;
}

/// How many elements of its input's axis a read with a positive step leaves out at the ends.
std::int64_t room_of(const Graph& graph, const Node& node, std::size_t axis, std::span<const std::int64_t> symbols) {
  const AxisRead& read = node.reads()[axis];
  const Dims& domain = domain_of(graph, node);
  return value_of(graph[node.inputs[0]].shape[axis], symbols) -
         (read.window != absent ? value_of(domain[read.window], symbols) : 1) -
         (value_of(domain[read.axis], symbols) - 1) * value_of(read.step, symbols);
}

bool is_narrow_pad(const Graph& graph, const Node& node, std::size_t axis, std::span<const std::int64_t> symbols) {
  const std::int64_t extent = value_of(graph[node.inputs[0]].shape[axis], symbols);
  const std::int64_t width = value_of(node.shape[node.reads()[axis].axis], symbols) - extent;
  return width > 0 && width < extent;
}

bool groups_fit(const Graph& graph, const Node& reshape, std::span<const std::int64_t> symbols) {
  const auto size_of_next = [&](const Dims& shape, std::size_t& axis, std::size_t count) {
    std::int64_t size = 1;
    while (count-- > 0) size *= value_of(shape[axis++], symbols);
    return size;
  };
  AxisGroup next;
  return std::ranges::all_of(reshape.as<kind::Reshape>().groups, [&](const AxisGroup& group) {
    return size_of_next(graph[reshape.inputs[0]].shape, next.inputs, group.inputs) ==
           size_of_next(reshape.shape, next.outputs, group.outputs);
  });
}

/// Sorts the symbols into sets whose differences have never changed, and decides which sets are constants.
class Assumer {
 public:
  Assumer(Graph generic, std::span<const SymbolValues> seen, Keep keep, std::int64_t longest_kept = longest_short_axis)
      : graph_(std::move(generic)),
        seen_(seen),
        last_(seen.back()),
        keep_(keep),
        longest_kept_(longest_kept),
        facts_(last_.size()) {
    for (int symbol = 0; Facts & facts : facts_) facts.parent = symbol++;
  }

  Graph run() && {
    for (const Node& node : graph_.nodes) note_roles(node);
    if (keep_ != Keep::Nothing) {
      for (const Node& node : graph_.nodes) tie_borders(node);
      for (const Result& result : graph_.results) tie_rows(result.memory.strides, graph_[result.node].shape);
      tie_by_history();
      tie_strides_to_steps();
    }
    find_constants();
    for (const Node& node : graph_.nodes) follow_reshape(node);
    for (const Node& node : graph_.nodes) limit_starts(node);
    for (const Node& node : graph_.nodes) bound_reduction(node);
    if (keep_ != Keep::Nothing) assume_narrow_pads(graph_, seen_);
    return std::move(*this).renumbered();
  }

  SymbolValues short_sizes() && {
    for (const Node& node : graph_.nodes) {
      note_roles(node);
      tie_borders(node);
      const bool takes_rows =
          node.kind() == NodeKind::Call || (node.kind() == NodeKind::Reduce && !node.is(Reducer::Dot));
      if (!takes_rows || node.inputs.empty()) continue;
      const Dims& shape = graph_[node.inputs[0]].shape;
      if (shape.size() > 1 && node.axis() < std::ssize(shape) &&
          value_of(shape[node.axis()], last_) <= longest_short_axis)
        mark(shape[node.axis()], &Facts::is_border);
    }
    SymbolValues sizes(last_.size());
    for (std::size_t symbol = 0; symbol < sizes.size(); ++symbol)
      sizes[symbol] = facts_[symbol].is_border && std::abs(last_[symbol]) <= widest_border ? last_[symbol] : 0;
    return std::ranges::count(sizes, 0) == std::ssize(sizes) ? SymbolValues() : sizes;
  }

 private:
  struct Facts {
    int parent = absent;  ///< The root of a set is its smallest member.
    bool is_extent = false, is_step = false, is_border = false;
    bool counts_steps = false;  ///< Of a loop, or a multiple of that. It is expected to change.
    bool is_constant = false;
    std::int64_t highest = 0;  ///< Of a root.
  };

  int root_of(std::int64_t symbol) {
    int& parent = facts_[symbol].parent;
    while (facts_[parent].parent != parent) parent = facts_[parent].parent;
    return parent;
  }

  [[nodiscard]] bool is_steady(std::int64_t symbol) const {
    return std::ranges::all_of(seen_, [&](const SymbolValues& values) { return values[symbol] == last_[symbol]; });
  }

  void join(std::int64_t a, std::int64_t b) {
    const auto [low, high] =
        std::minmax({root_of(a), root_of(b)}, [this](int x, int y) { return last_[x] < last_[y]; });
    facts_[high].parent = low;
  }

  /// Returns whether the two have always been the same small distance apart.
  bool tie_if_near(Dim a, Dim b) {
    if (!a.is_symbol || !b.is_symbol) return false;
    const std::int64_t lead = last_[a.value] - last_[b.value];
    const auto is_same = [&](const SymbolValues& values) { return values[a.value] - values[b.value] == lead; };
    if (std::abs(lead) > widest_border || !std::ranges::all_of(seen_, is_same)) return false;
    join(a.value, b.value);
    return true;
  }

  void mark(Dim dim, bool Facts::* role) {
    if (dim.is_symbol) facts_[dim.value].*role = true;
  }

  void note_roles(const Node& node) {
    for (const Dim extent : node.shape) mark(extent, &Facts::is_extent);
    if (node.is(LoopRole::Steps)) mark(node.shape[0], &Facts::counts_steps);
    for (const AxisRead& read : node.reads()) {
      mark(read.step, &Facts::is_step);
      mark(read.step, &Facts::is_border);
      if (read.window != absent) mark(domain_of(graph_, node)[read.window], &Facts::is_border);
    }
  }

  void tie_borders(const Node& node) {
    tie_rows(node.strides(), node.shape);
    for (std::size_t axis = 0; const AxisRead& read : node.reads()) {
      const Dim input = graph_[node.inputs[0]].shape[axis++];
      if (is_slice(read) && !read.step.is_symbol) tie_if_near(input, domain_of(graph_, node)[read.axis]);
    }
    if (node.kind() != NodeKind::Concat) return;
    const auto extent_of = [&](NodeId piece) { return graph_[piece].shape[node.axis()]; };
    const NodeId longest = std::ranges::max(node.inputs, {}, [&](NodeId id) { return value_of(extent_of(id), last_); });
    if (!tie_if_near(node.shape[node.axis()], extent_of(longest))) return;
    for (const NodeId piece : node.inputs) {
      if (extent_of(piece) != extent_of(longest)) mark(extent_of(piece), &Facts::is_border);
    }
  }

  static bool is_slice(const AxisRead& read) { return read.axis != absent && read.start != absent && !read.is_indexed; }

  /// A slice of a stored tensor shows only in its strides, and the windows of one in two axes that share a stride.
  void tie_rows(std::span<const Stride> strides, const Dims& shape) {
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
      const Dim stride = strides[axis].dim;
      if (axis + 1 < strides.size() && strides[axis + 1].dim == Dim{1}) tie_if_near(stride, shape[axis + 1]);
      const auto is_same = [&](const Stride& other) {
        return !other.is_dense && value_of(other.dim, last_) == value_of(stride, last_);
      };
      if (value_of(stride, last_) != 0 && std::ranges::any_of(strides.first(axis), is_same))
        mark(shape[axis], &Facts::is_border);
    }
  }

  /// Ties the sizes that have changed by the same amounts, and the strides that have always been equal.
  void tie_by_history() {
    std::map<SymbolValues, int> first_with;
    for (int symbol = 0; symbol < std::ssize(facts_); ++symbol) {
      const bool has_changed = !is_steady(symbol);
      if (facts_[symbol].is_step || (!has_changed && facts_[symbol].is_extent)) continue;
      SymbolValues history;
      for (const SymbolValues& values : seen_) history.push_back(values[symbol] - (has_changed ? last_[symbol] : 0));
      join(first_with.try_emplace(std::move(history), symbol).first->second, symbol);
    }
  }

  /// A transposed or flipped operand has its number of steps for a stride.
  void tie_strides_to_steps() {
    for (int steps = 0; steps < std::ssize(facts_); ++steps) {
      for (int symbol = 0; facts_[steps].counts_steps && symbol < std::ssize(facts_); ++symbol) {
        if (!facts_[symbol].is_extent && !facts_[symbol].is_step && last_[symbol] == last_[steps])
          tie_if_near(Dim::symbol(symbol), Dim::symbol(steps));
      }
    }
  }

  /// An axis that is merged from the steps of a loop, or split into them, changes with them.
  std::vector<bool> find_step_counts() {
    std::vector<bool> found(facts_.size());
    for (int symbol = 0; symbol < std::ssize(facts_); ++symbol) {
      if (facts_[symbol].counts_steps) found[root_of(symbol)] = true;
    }
    const auto spread = [&](std::span<const Dim> parts, std::span<const Dim> whole) {
      const auto counts = [&](Dim dim) { return dim.is_symbol && found[root_of(dim.value)]; };
      if (whole.size() == 1 && whole[0].is_symbol && std::ranges::any_of(parts, counts))
        found[root_of(whole[0].value)] = true;
    };
    for (const Node& node : graph_.nodes) {
      if (node.kind() != NodeKind::Reshape) continue;
      AxisGroup done;
      for (const AxisGroup& group : node.as<kind::Reshape>().groups) {
        const auto inputs = std::span(graph_[node.inputs[0]].shape).subspan(done.inputs, group.inputs);
        const auto outputs = std::span(node.shape).subspan(done.outputs, group.outputs);
        spread(inputs, outputs);
        spread(outputs, inputs);
        done = {done.inputs + group.inputs, done.outputs + group.outputs};
      }
    }
    return found;
  }

  /// Whether it is the last axis of a picture, which a result may have moved to the front.
  [[nodiscard]] bool counts_channels(Dim extent) const {
    return std::ranges::any_of(graph_.nodes, [&](const Node& node) {
      return node.kind() == NodeKind::Load && node.shape.size() > 2 && node.shape.back() == extent;
    });
  }

  void find_constants() {
    std::vector<bool> may_grow(facts_.size());  // By root.
    for (int symbol = 0; symbol < std::ssize(facts_); ++symbol) {
      if (std::abs(last_[symbol]) > longest_kept_) may_grow[root_of(symbol)] = true;
    }
    for (const Result& result : graph_.results) {
      const Dims& shape = graph_[result.node].shape;
      if (!shape.empty() && shape[0].is_symbol && !counts_channels(shape[0])) may_grow[root_of(shape[0].value)] = true;
    }
    counts_steps_ = find_step_counts();
    for (int symbol = 0; symbol < std::ssize(facts_); ++symbol) {
      if (counts_steps_[root_of(symbol)]) continue;
      const bool is_kept =
          keep_ == Keep::All || (keep_ == Keep::ShortAxes && !may_grow[root_of(symbol)]) ||
          (keep_ != Keep::Nothing && facts_[symbol].is_border && std::abs(last_[symbol]) <= widest_border);
      if (is_kept && is_steady(symbol)) facts_[root_of(symbol)].is_constant = true;
    }
  }

  /// An axis that is merged from constants is one too.
  void follow_reshape(const Node& node) {
    if (node.kind() != NodeKind::Reshape) return;
    const auto is_constant = [this](Dim dim) { return !dim.is_symbol || facts_[root_of(dim.value)].is_constant; };
    AxisGroup done;
    for (const AxisGroup& group : node.as<kind::Reshape>().groups) {
      const auto inputs = std::span(graph_[node.inputs[0]].shape).subspan(done.inputs, group.inputs);
      if (group.outputs == 1 && !is_constant(node.shape[done.outputs]) && std::ranges::all_of(inputs, is_constant))
        facts_[root_of(node.shape[done.outputs].value)].is_constant = true;
      done = {done.inputs + group.inputs, done.outputs + group.outputs};
    }
  }

  /// A reduction that has always been well within one block needs no second pass over the blocks' totals.
  void bound_reduction(const Node& node) {
    if (node.kind() != NodeKind::Reduce || keep_ > Keep::ShortAxes) return;
    const Node& input = graph_[node.inputs[0]];
    const Dim length = input.shape[node.axis()];
    const std::int64_t block =
        node.is(Reducer::Dot) ? dot_block_length : block_length(is_float(input.dtype) ? input.dtype : DType::Float32);
    const auto is_short = [&](const SymbolValues& values) { return values[length.value] <= block / 2; };
    if (!length.is_symbol || !std::ranges::all_of(seen_, is_short)) return;
    const int root = root_of(length.value);
    if (counts_steps_[root]) return;
    const std::int64_t highest = block - (last_[length.value] - last_[root]);
    facts_[root].highest = facts_[root].highest > 0 ? std::min(facts_[root].highest, highest) : highest;
  }

  /// With a step, the extents are not tied: several of the input's give the same one.
  void limit_starts(const Node& node) {
    for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
      const AxisRead& read = node.reads()[axis];
      const std::int64_t step = value_of(read.step, last_);
      if (!is_slice(read) || read.edge != Edge::None || step <= 1 || !facts_[root_of(read.step.value)].is_constant)
        continue;
      std::int64_t room = 0;
      for (const SymbolValues& values : seen_) room = std::max(room, room_of(graph_, node, axis, values));
      if (room <= widest_border) graph_.assumed.starts.push_back({read.start, room + step - 1});
    }
  }

  /// The last values, with the extents that are symbols raised together until the arrays are large.
  SymbolValues estimates() {
    SymbolValues raised = last_;
    for (double factor = 1; factor < most_raised_estimate; factor *= 2) {
      for (int symbol = 0; symbol < std::ssize(facts_); ++symbol) {
        if (facts_[root_of(symbol)].is_constant || facts_[symbol].is_step) continue;
        // A power of two, so that runs with other sizes find the same plan in the disk cache.
        const double seen = std::exp2(std::round(std::log2(std::clamp(std::abs(1.0 * last_[symbol]), 1.0, 0x1p60))));
        raised[symbol] = std::llround(std::max(seen, std::clamp(seen * factor, least_estimate, most_raised_estimate)));
      }
      if (largest_array(graph_, raised) >= least_tuned_size) break;
    }
    return raised;
  }

  Graph renumbered() && {
    const SymbolValues tuned_for = estimates();
    std::map<std::pair<int, std::int64_t>, int> numbers;  // By root and offset.
    std::vector<Assumptions::Symbol>& symbols = graph_.assumed.symbols;
    const auto number_of = [&](int root, std::int64_t offset, int base) {
      const auto [entry, is_new] = numbers.try_emplace({root, offset}, static_cast<int>(symbols.size()));
      if (is_new && base != absent) symbols.push_back({base, offset});
      if (is_new && base == absent) symbols.push_back({absent, 0, std::abs(tuned_for[root]), facts_[root].highest});
      return entry->second;
    };
    for_each_dim(graph_, [&](Dim& dim) {
      if (!dim.is_symbol) return;
      const int root = root_of(dim.value);
      dim = facts_[root].is_constant
                ? Dim{last_[dim.value]}
                : Dim::symbol(number_of(root, last_[dim.value] - last_[root], number_of(root, 0, absent)));
    });
    graph_.symbol_count = static_cast<int>(symbols.size());
    return std::move(graph_);
  }

  Graph graph_;
  std::span<const SymbolValues> seen_;
  const SymbolValues& last_;
  Keep keep_;
  std::int64_t longest_kept_;
  std::vector<Facts> facts_;        ///< By symbol.
  std::vector<bool> counts_steps_;  ///< By root.
};

}  // namespace

Graph with_assumptions(Graph generic, std::span<const SymbolValues> seen, Keep keep, std::int64_t longest_kept) {
  return Assumer(std::move(generic), seen, keep, longest_kept).run();
}

SymbolValues short_sizes_of(const Graph& generic, const SymbolValues& symbols) {
  return Assumer(generic, {&symbols, 1}, Keep::ShortAxes).short_sizes();
}

void assume_narrow_pads(Graph& generic, std::span<const SymbolValues> seen) {
  for (const Node& node : generic.nodes) {
    for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
      const AxisRead& read = node.reads()[axis];
      const auto is_narrow = [&](const SymbolValues& values) { return is_narrow_pad(generic, node, axis, values); };
      const bool is_periodic = read.edge != Edge::None && read.edge != Edge::Nearest && read.axis != absent;
      if (is_periodic && std::ranges::all_of(seen, is_narrow)) generic.assumed.narrow_pads.push_back(read.start);
    }
  }
}

double largest_array(const Graph& generic, std::span<const std::int64_t> symbols) {
  double largest = 1;
  const auto count = [&](const Memory& memory, const Dims& shape) {
    double size = 1;
    for (std::size_t axis = 0; const Stride& stride : memory.strides) {
      const auto extent = static_cast<double>(value_of(shape[axis++], symbols));
      if (stride.is_dense || stride.dim != Dim{0}) size *= extent;
    }
    largest = std::max(largest, size);
  };
  for (const Node& node : generic.nodes) {
    if (node.kind() == NodeKind::Load) count(node.as<kind::Load>().memory, node.shape);
  }
  for (const Result& result : generic.results) count(result.memory, generic[result.node].shape);
  return largest;
}

bool holds_at(const Graph& generic, std::span<const std::int64_t> symbols) {
  for (std::size_t symbol = 0; const auto& [base, offset, estimate, highest] : generic.assumed.symbols) {
    const std::int64_t value = symbols[symbol++];
    if (highest > 0 && value > highest) return false;
    if (base != absent && value - offset != symbols[static_cast<std::size_t>(base)]) return false;
  }
  const std::vector<Assumptions::Start>& starts = generic.assumed.starts;
  const std::vector<Slot>& pads = generic.assumed.narrow_pads;
  return std::ranges::all_of(generic.nodes, [&](const Node& node) {
    for (std::size_t axis = 0; !(starts.empty() && pads.empty()) && axis < node.reads().size(); ++axis) {
      const Slot start = node.reads()[axis].start;
      if (std::ranges::count(pads, start) > 0 && !is_narrow_pad(generic, node, axis, symbols)) return false;
      const auto limit = std::ranges::find(starts, start, &Assumptions::Start::slot);
      if (limit != starts.end() && room_of(generic, node, axis, symbols) > limit->highest) return false;
    }
    return node.kind() != NodeKind::Reshape || groups_fit(generic, node, symbols);
  });
}

}  // namespace weft::graph
