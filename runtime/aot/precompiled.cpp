#include "runtime/aot/precompiled.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "core/process/bytes.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/warn.hpp"
#include "graph/match.hpp"
#include "runtime/dispatch/dispatch.hpp"
#include "runtime/plan/callers.hpp"

namespace weft::runtime {
namespace {

struct Decoded {
  std::shared_ptr<const Plan> plan;
  graph::Graph graph;
  bool is_counted = false;
};

/// Needs Lock::Precompiled.
struct Registry {
  std::vector<const KernelTable*> tables;
  std::vector<const KernelTable*> refused;
  /// Entries are decoded when they are first tried, so that a large object does not delay the start.
  std::map<const KernelEntry*, Decoded> decoded;

  Decoded& decode(const KernelEntry& entry) {
    Decoded& known = decoded[&entry];
    if (known.plan == nullptr) {
      std::string_view rest;
      std::shared_ptr<Plan> plan = plan_of(entry, rest);
      plan->graph = rest;
      from_bytes(rest, known.graph);
      known.plan = std::move(plan);
    }
    return known;
  }
};

std::span<const KernelEntry> entries_of(const KernelTable& table) { return {table.entries, table.entry_count}; }

BoundPlan bind(Decoded& found, graph::Match match) {
  if (!std::exchange(found.is_counted, true)) ++counters.precompiled;
  return bind_match(found.plan, std::move(match));
}

}  // namespace

BoundPlan find_precompiled(const graph::Graph& exact, const Settings& settings) {
  const auto held = lock(Lock::Precompiled);
  auto& registry = immortal<Registry>();
  if (registry.tables.empty()) return {};
  const std::uint64_t family = family_of(exact);
  const auto has_axes = [](const graph::Node& node) { return !node.shape.empty(); };
  const bool must_be_generic =
      settings.specialization == Specialization::never && std::ranges::any_of(exact.nodes, has_axes);
  std::pair<Decoded*, graph::Match> best;
  bool lacks_overlap = false;
  for (const KernelTable* table : registry.tables) {
    for (const KernelEntry& entry : entries_of(*table)) {
      if (entry.key != family || !can_run(settings.target, entry)) continue;
      Decoded& candidate = registry.decode(entry);
      std::optional<graph::Match> match = graph::match(candidate.graph, exact);
      if (!match || (must_be_generic && match->symbols.empty())) continue;
      lacks_overlap = lacks_overlap || !match->covers_overlap;
      if (!match->covers_overlap) continue;
      if (best.first == nullptr || match->symbols.size() < best.second.symbols.size())
        best = {&candidate, std::move(*match)};
      break;
    }
  }
  if (best.first != nullptr) return bind(*best.first, std::move(best.second));
  return {.plan = nullptr, .sizes = {}, .lacks_overlap = lacks_overlap};
}

std::string why_kernels_are_unused(const Target& target) {
  const auto held = lock(Lock::Precompiled);
  const auto& registry = immortal<Registry>();
  if (!registry.refused.empty()) return refusal_of(*registry.refused.front());
  for (const KernelTable* table : registry.tables) {
    const auto is_usable = [&](const KernelEntry& entry) { return can_run(target, entry); };
    if (table->entry_count > 0 && std::ranges::none_of(entries_of(*table), is_usable)) {
      if (target.is_gpu()) return fmt::format("none of the kernels in {:?} is for {}", table->name, target.name());
      if (!Target{.isa = static_cast<Target::Isa>(table->entries[table->entry_count - 1].isa)}.is_gpu())
        return fmt::format("the kernels in {:?} need a newer CPU than {}", table->name, target.name());
    }
  }
  return {};
}

}  // namespace weft::runtime

using namespace weft::runtime;

void weft_register_kernels(const KernelTable* table) noexcept {
  const std::string refusal = refusal_of(*table);
  if (!refusal.empty()) warn(refusal);
  {
    const auto held = lock(Lock::Precompiled);
    (refusal.empty() ? immortal<Registry>().tables : immortal<Registry>().refused).push_back(table);
  }
  ++epoch;
  // What the first call would otherwise wait for. The environment is not read yet, as main may still change it.
  static_cast<void>(native_target());
  static_cast<void>(available_cpus());
  prepare_to_dispatch();
}

void weft_unregister_kernels(const KernelTable* table) noexcept {
  auto held = lock(Lock::Precompiled);
  auto& registry = immortal<Registry>();
  std::erase(registry.refused, table);
  if (std::erase(registry.tables, table) > 0) {
    for (const KernelEntry& entry : entries_of(*table)) registry.decoded.erase(&entry);
  }
  held.unlock();
  withdraw_plans();
}
