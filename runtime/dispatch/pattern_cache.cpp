#include "runtime/dispatch/pattern_cache.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "core/process/bytes.hpp"
#include "graph/assumptions.hpp"

namespace weft::runtime {
namespace {

/// Tens of microseconds, beside which building the graph costs little.
constexpr std::int64_t most_work = 2'000'000;

/// Three bits for each axis, after a leading 1.
constexpr std::size_t most_axes = 21;

std::uint64_t pattern_of(const Layout& layout, bool is_stored) {
  enum Sort : std::uint8_t { Single, Dense, Repeated, Unit, Reversed, Other };
  std::uint64_t pattern = 1;
  std::uint64_t dense = 1;
  for (std::size_t axis = layout.shape.size(); axis-- > 0;) {
    const std::int64_t extent = layout.shape.data()[axis];
    const std::int64_t stride = layout.strides.data()[axis];
    Sort sort = stride == 0 ? Repeated : stride == 1 ? Unit : stride == -1 ? Reversed : Other;
    if (!is_stored || static_cast<std::uint64_t>(stride) == dense) sort = Dense;
    pattern = pattern << 3 | (extent == 1 ? Single : sort);
    if (extent > 1) dense = static_cast<std::uint64_t>(stride) * static_cast<std::uint64_t>(extent);
  }
  return pattern;
}

}  // namespace

PatternCache::Set* PatternCache::set_for(const FlatCall& call) {
  pattern_.assign(call.signature().begin(), call.signature().end());
  for (const auto& [layout, place, is_stored] : call.layouts()) {
    if (layout->size == 0 || layout->shape.size() > most_axes) return nullptr;
    pattern_[place] = pattern_of(*layout, is_stored);
  }
  return &sets_[hash_of(pattern_) % sets_.size()];
}

bool PatternCache::follows(const Entry& entry, const FlatCall& call, std::vector<std::int64_t>& symbols) {
  for (const Rule& rule : entry.rules) {
    const Layout& layout = *call.layouts()[rule.layout].layout;
    for (const std::int64_t* extent = layout.shape.data(); const graph::Dim dim : *rule.shape) {
      if (!graph::bind(dim, *extent++, symbols)) return false;
    }
    if (rule.memory != nullptr && !graph::bind_strides(rule.memory->strides, layout.shape, layout.strides, symbols))
      return false;
  }
  return true;
}

bool PatternCache::find(const FlatCall& call, BoundPlan& bound) {
  const Set* const set = set_for(call);
  if (set == nullptr) return false;
  for (const std::shared_ptr<const Entry>& entry : *set) {
    if (entry == nullptr || entry->pattern != pattern_) continue;
    bound.sizes.resize(entry->symbols.size() + entry->plan->program.size_steps.size());
    std::ranges::copy(entry->symbols, bound.sizes.begin());
    if (!follows(*entry, call, bound.sizes)) continue;
    bind_the_rest(entry->graph, bound.sizes);
    if (!holds_at(entry->graph, bound.sizes)) continue;
    compute_last_sizes(entry->plan->program, bound.sizes);
    bound.plan = entry->plan;
    bound.slots = entry->slots;
    bound.is_generic = true;
    bound.is_new = false;
    return work_of(bound) <= most_work;
  }
  return false;
}

void PatternCache::add(const FlatCall& call, const BoundPlan& bound) {
  Set* const set = set_for(call);
  if (set == nullptr || work_of(bound) > most_work) return;
  auto entry = std::make_shared<Entry>(Entry{pattern_, bound.plan, bound.slots, {}, {}, {}});
  from_bytes(bound.plan->graph, entry->graph);
  const graph::Graph& general = entry->graph;
  std::vector<graph::NodeId> nodes;
  const graph::Graph exact = call.to_graph(nodes);
  const std::optional<graph::Match> match = graph::match(general, exact);
  if (!match || nodes.empty()) return;

  // The targets come last. The other nodes of the plan take their extents from those that have layouts.
  const std::size_t first_target = nodes.size() - exact.results.size();
  std::multimap<graph::NodeId, std::size_t> layouts;
  for (std::size_t layout = 0; layout < first_target; ++layout) layouts.emplace(nodes[layout], layout);
  for (graph::NodeId id = 0; id < general.size(); ++id) {
    const graph::Node& node = general[id];
    const graph::Memory* const memory = node.kind() == NodeKind::Load ? &node.as<kind::Load>().memory : nullptr;
    for (auto [found, end] = layouts.equal_range(match->partners[id]); found != end; ++found)
      entry->rules.push_back({found->second, &node.shape, call.layouts()[found->second].is_stored ? memory : nullptr});
  }
  for (std::size_t layout = first_target; const graph::Result& result : general.results)
    entry->rules.push_back({layout++, &general[result.node].shape, &result.memory});

  // What no layout gives is a step, which the pattern holds, or an extent that is 1 in every call with this pattern.
  entry->symbols.assign(match->symbols.size(), graph::unbound);
  if (!follows(*entry, call, entry->symbols)) return;
  for (const graph::Node& node : general.nodes) {
    for (const graph::Dim dim : node.shape) {
      if (dim.is_symbol && entry->symbols[dim.value] == graph::unbound && match->symbols[dim.value] != 1) return;
    }
  }
  for (std::size_t symbol = 0; std::int64_t& value : entry->symbols) {
    const bool is_tied =
        symbol < general.assumed.symbols.size() && general.assumed.symbols[symbol].base != graph::absent;
    value = value == graph::unbound && !is_tied ? match->symbols[symbol] : graph::unbound;
    ++symbol;
  }
  std::shift_right(set->begin(), set->end(), 1);
  set->front() = std::move(entry);
}

}  // namespace weft::runtime
