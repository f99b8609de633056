#include "codegen/aot/variants.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"

namespace weft::codegen {
namespace {

/// Whether an operand may be a picture, or windows of one. Those are often cropped, which leaves gaps between rows.
bool reads_many_axes(const graph::Graph& graph) {
  const auto moves = [](const graph::Stride& stride) { return stride.is_dense || stride.dim != graph::Dim{0}; };
  return std::ranges::any_of(graph.nodes,
                             [&](const graph::Node& node) { return std::ranges::count_if(node.strides(), moves) > 2; });
}

/// The longest reduction that gains much from being unrolled, or from keeping its rows in registers.
constexpr std::int64_t longest_small_axis = 128;

bool reduces_a_small_axis(const graph::Graph& generic, const graph::SymbolValues& symbols) {
  return std::ranges::any_of(generic.nodes, [&](const graph::Node& node) {
    if (node.kind() != graph::NodeKind::Reduce || node.shape.empty()) return false;
    const graph::Dim length = generic[node.inputs[0]].shape[node.axis()];
    return length.is_symbol && symbols[length.value] > graph::longest_short_axis &&
           symbols[length.value] <= longest_small_axis;
  });
}

/// Graphs that differ only in the sizes that they are tuned for count as one.
class Variants {
 public:
  explicit Variants(std::span<const runtime::RecordedExpression> recorded) {
    using graph::Assume;
    // By their encodings, so that the order of the recordings does not matter.
    std::map<std::string, const runtime::RecordedExpression*> sorted;
    for (const auto& exact : recorded) sorted.emplace(encode(exact.graph), &exact);
    std::map<std::pair<std::string, graph::SymbolValues>, Family> families;
    for (const auto& [bytes, exact] : sorted) {
      add(0, exact->place, exact->graph);
      graph::Generic ordered = generalize(exact->graph, Assume::Order);
      Family& family = families
                           .try_emplace({encode(ordered.graph), short_sizes_of(ordered.graph, ordered.symbols)},
                                        Family{ordered.graph, exact->place})
                           .first->second;
      family.seen.push_back(std::move(ordered.symbols));
    }
    for (auto& [key, family] : families) add_guesses(family);
    for (const auto& [bytes, exact] : sorted) {
      const graph::Generic gapped = generalize(exact->graph, Assume::UnitStrides);
      if (reads_many_axes(gapped.graph) && !short_sizes_of(gapped.graph, gapped.symbols).empty())
        add(short_rows, exact->place, with_assumptions(gapped.graph, {&gapped.symbols, 1}, graph::Keep::ShortAxes));
      add(any_rows, exact->place, gapped.graph);
      graph::Graph loosest = generalize(exact->graph, Assume::Nothing).graph;
      add(any_strides, exact->place, loosest);
      // A scatter into its own base copies nothing, so a call with another target needs a plan of its own.
      if (std::ranges::count(loosest.nodes, graph::NodeKind::Scatter, &graph::Node::kind) == 0) continue;
      for (graph::Result& result : loosest.results) result.aliases.clear();
      add(any_strides, exact->place, std::move(loosest));
    }
  }

  /// The first that fits a call is taken, so the least general come first.
  std::vector<Variant> in_order() && {
    std::vector<Variant> all;
    for (auto& [key, variant] : by_key_) all.push_back(std::move(variant));
    std::ranges::stable_sort(all, {}, &Variant::generality);
    return all;
  }

 private:
  static constexpr int generality_of(graph::Keep keep) { return 1 + 2 * static_cast<int>(keep); }
  /// For rows with gaps. It keeps the short axes, so it comes before the guesses that do not.
  static constexpr int short_rows = 2 + 2 * static_cast<int>(graph::Keep::ShortAxes);
  static constexpr int any_rows = 2 + 2 * static_cast<int>(graph::Keep::Nothing), any_strides = any_rows + 1;

  struct Family {
    graph::Graph ordered;
    runtime::Place place;
    std::vector<graph::SymbolValues> seen{};
  };

  void add_guesses(Family& family) {
    using graph::Keep;
    std::ranges::stable_sort(family.seen, {},
                             [&](const auto& values) { return largest_array(family.ordered, values); });
    for (const Keep keep : {Keep::All, Keep::ShortAxes, Keep::Borders, Keep::Nothing}) {
      graph::Graph guess = with_assumptions(family.ordered, family.seen, keep);
      if (guess.symbol_count > 0) add(generality_of(keep), family.place, std::move(guess));
    }
    // One recording cannot show that only the batch will change.
    if (family.seen.size() > 1 || !reduces_a_small_axis(family.ordered, family.seen[0])) return;
    graph::Graph guess = with_assumptions(family.ordered, family.seen, Keep::ShortAxes, longest_small_axis);
    if (guess.symbol_count > 0) add(generality_of(Keep::All), family.place, std::move(guess));
  }

  /// One that serves at several levels counts as the loosest of them.
  void add(int generality, const runtime::Place& place, graph::Graph graph) {
    graph::Graph untuned = graph;
    std::vector<graph::Assumptions::Symbol>& symbols = untuned.assumed.symbols;
    for (graph::Assumptions::Symbol& symbol : symbols) symbol.estimate = 0;
    if (std::ranges::all_of(symbols,
                            [](const auto& symbol) { return symbol.base == graph::absent && symbol.highest == 0; }))
      symbols.clear();
    Variant& known = by_key_.try_emplace(encode(untuned), Variant{generality, place, std::move(graph)}).first->second;
    if (known.generality > 0) known.generality = std::max(known.generality, generality);
  }

  std::map<std::string, Variant> by_key_;
};

}  // namespace

std::vector<Variant> variants_of(std::span<const runtime::RecordedExpression> recorded) {
  return Variants(recorded).in_order();
}

}  // namespace weft::codegen
