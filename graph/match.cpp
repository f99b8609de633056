#include "graph/match.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "graph/assumptions.hpp"

namespace weft::graph {
namespace {

int views_from(const Graph& graph, NodeId id) {
  int count = 0;
  for (; graph[id].kind() == NodeKind::View; id = graph[id].inputs[0]) ++count;
  return count;
}

/// Whether a view only stretches axes of extent 1, and so is nothing where they stay 1.
bool only_stretches(const Node& view) {
  if (view.kind() != NodeKind::View || view.reads().size() != view.shape.size()) return false;
  for (int axis = 0; const AxisRead& read : view.reads()) {
    if (read.start != absent || (read.axis != absent && read.axis != axis)) return false;
    ++axis;
  }
  return true;
}

/// Walks both graphs from their results. Each general node stands for one exact node.
class Matcher {
 public:
  Matcher(const Graph& general, const Graph& exact)
      : general_(general), exact_(exact), partners_(general.nodes.size(), absent) {
    match_.symbols.resize(static_cast<std::size_t>(general.symbol_count), unbound);
    match_.slots.resize(static_cast<std::size_t>(general.slot_count), absent);
  }

  std::optional<Match> run() && {
    if (general_.results.size() != exact_.results.size()) return std::nullopt;
    for (std::size_t i = 0; i < exact_.results.size(); ++i) {
      if (!pair(general_.results[i].node, exact_.results[i].node)) return std::nullopt;
    }
    // Readers come after their inputs, so a node has its partner by the time that it is reached.
    for (NodeId id = general_.size(); id-- > 0;) {
      if (partners_[id] != absent && !match_node(id, partners_[id])) return std::nullopt;
    }
    for (std::size_t i = 0; i < exact_.results.size(); ++i) {
      const Result& result = exact_.results[i];
      if (!match_memory(general_.results[i].memory, result.memory, exact_[result.node].shape)) return std::nullopt;
      if (lacks_assumed_overlap(general_.results[i], result)) return std::nullopt;
      match_.covers_overlap = match_.covers_overlap && covers_overlap(general_.results[i], result);
    }
    bind_the_rest(general_, match_.symbols);
    if (!holds_at(general_, match_.symbols)) return std::nullopt;
    for (Slot slot = 0; slot < general_.slot_count; ++slot) {  // Those that the plan never reads.
      if (match_.slots[slot] == absent) match_.slots[slot] = std::min(slot, exact_.slot_count - 1);
    }
    match_.keeps_slots = std::ranges::equal(match_.slots, std::views::iota(0, exact_.slot_count));
    match_.partners = std::move(partners_);
    return std::move(match_);
  }

 private:
  bool pair(NodeId general, NodeId exact) { return agree(partners_[general], exact); }
  bool pair_slots(Slot general, Slot exact) { return agree(match_.slots[general], exact); }

  static bool agree(int& known, int value) {
    if (known == absent) known = value;
    return known == value;
  }

  bool bind(Dim general, Dim exact) { return graph::bind(general, exact.value, match_.symbols); }

  bool match_node(NodeId general_id, NodeId exact_id) {
    const Node& general = general_[general_id];
    const Node& exact = exact_[exact_id];
    if (general.dtype != exact.dtype || general.shape.size() != exact.shape.size()) return false;
    for (std::size_t axis = 0; axis < exact.shape.size(); ++axis) {
      if (!bind(general.shape[axis], exact.shape[axis])) return false;
    }
    if (only_stretches(general) && views_from(general_, general_id) > views_from(exact_, exact_id)) {
      return pair(general.inputs[0], exact_id);
    }
    if (general.operation() != exact.operation() || general.inputs.size() != exact.inputs.size() ||
        general.reads().size() != exact.reads().size())
      return false;
    for (std::size_t i = 0; i < exact.inputs.size(); ++i) {
      if (!pair(general.inputs[i], exact.inputs[i])) return false;
    }
    switch (exact.kind()) {
      case NodeKind::Load:
        return match_memory(general.as<kind::Load>().memory, exact.as<kind::Load>().memory, exact.shape);
      case NodeKind::Scalar: return pair_slots(general.slot(), exact.slot());
      case NodeKind::View:
      case NodeKind::Gather:
      case NodeKind::Scatter: return match_reads(general, exact);
      case NodeKind::Reshape:
      case NodeKind::Constant:
      case NodeKind::Iota:
      case NodeKind::Elementwise:
      case NodeKind::Reduce:
      case NodeKind::Concat:
      case NodeKind::Scan:
      case NodeKind::Loop:
      case NodeKind::Call: break;
    }
    return true;
  }

  bool match_memory(const Memory& general, const Memory& exact, const Dims& shape) {
    Strides strides;
    for (const Stride& stride : exact.strides) strides.push_back(stride.dim.value);
    const Shape extents = shape_of(shape);
    return bind_strides(general.strides, extents, std::as_const(strides), match_.symbols) &&
           pair_slots(general.address, exact.address);
  }

  bool match_reads(const Node& general, const Node& exact) {
    const Dims& domain = domain_of(exact_, exact);
    if (domain.size() != domain_of(general_, general).size()) return false;
    for (std::size_t axis = 0; axis < exact.reads().size(); ++axis) {
      const AxisRead& wanted = exact.reads()[axis];
      const AxisRead& read = general.reads()[axis];
      const auto moves = [&](const AxisRead& of) { return of.axis != absent && domain[of.axis].value > 1; };
      if (read.window != wanted.window || read.edge != wanted.edge || read.is_indexed != wanted.is_indexed)
        return false;
      if ((moves(read) || moves(wanted)) && (read.axis != wanted.axis || !bind(read.step, wanted.step))) return false;
      if ((read.start == absent) != (wanted.start == absent)) return false;
      if (read.start != absent && !pair_slots(read.start, wanted.start)) return false;
    }
    return true;
  }

  /// A scatter into its own base copies nothing, so its plan cannot serve another target.
  [[nodiscard]] bool lacks_assumed_overlap(const Result& general, const Result& exact) const {
    const auto is_lacking = [&](const Alias& alias) {
      const Slot operand = match_.slots[alias.operand];
      return alias.overlap == Overlap::Same && operand != absent && overlap_with(exact, operand) != Overlap::Same;
    };
    return std::ranges::any_of(general.aliases, is_lacking) &&
           std::ranges::count(general_.nodes, NodeKind::Scatter, &Node::kind) > 0;
  }

  /// Each kind of overlap is a special case of the later ones.
  [[nodiscard]] bool covers_overlap(const Result& general, const Result& exact) const {
    return exact.aliases.empty() || std::ranges::all_of(general_.nodes, [&](const Node& node) {
             return node.kind() != NodeKind::Load ||
                    overlap_with(exact, match_.slots[node.slot()]) <= overlap_with(general, node.slot());
           });
  }

  const Graph& general_;
  const Graph& exact_;
  std::vector<NodeId> partners_;
  Match match_;
};

}  // namespace

void bind_the_rest(const Graph& general, std::span<std::int64_t> symbols) {
  const std::vector<Assumptions::Symbol>& assumed = general.assumed.symbols;
  for (std::size_t symbol = 0; symbol < static_cast<std::size_t>(general.symbol_count); ++symbol) {
    if (symbols[symbol] != unbound) continue;
    // A base comes before the symbols that are tied to it.
    const bool is_tied = symbol < assumed.size() && assumed[symbol].base != absent;
    symbols[symbol] = is_tied ? symbols[static_cast<std::size_t>(assumed[symbol].base)] + assumed[symbol].offset : 1;
  }
}

std::optional<Match> match(const Graph& general, const Graph& exact) { return Matcher(general, exact).run(); }

std::uint64_t family_of(const Graph& graph) {
  std::vector<std::uint64_t> hashes;
  for (const Node& node : graph.nodes) {
    std::uint64_t hash = runtime::mix(static_cast<std::uint64_t>(node.dtype) + 1, node.shape.size() << 32);
    for (const char byte : node.operation()) hash = runtime::mix(hash, static_cast<unsigned char>(byte));
    for (const NodeId input : node.inputs) hash = runtime::mix(hash, hashes[input]);
    hashes.push_back(node.kind() == NodeKind::View ? hashes[node.inputs[0]] : hash);
  }
  std::uint64_t hash = 1;
  for (const Result& result : graph.results) hash = runtime::mix(hash, hashes[result.node]);
  return hash;
}

}  // namespace weft::graph
