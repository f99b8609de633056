#include "codegen/finish/prefetch_next_tiles.hpp"

#include <algorithm>
#include <set>
#include <span>
#include <vector>

namespace weft::codegen {
namespace {

/// A sweep's loops, with the one that has the lanes last. Empty if that is not the innermost.
std::vector<Loop> loops_of(const Sweep& sweep) {
  if (sweep.lanes == 1 || (sweep.fold && sweep.fold->vectors == 0)) return {};
  std::vector<Loop> loops = sweep.loops;
  if (sweep.fold) loops.push_back(sweep.fold->loop);
  return loops;
}

/// Whether `to` walks what `from` does: the same outer loops, and then one loop for all the inner ones.
bool walks_alike(std::span<const Loop> from, std::span<const Loop> to) {
  if (to.empty() || to.size() > from.size()) return false;
  const std::size_t outer = to.size() - 1;
  return std::ranges::equal(from.first(outer), to.first(outer), {}, &Loop::extent, &Loop::extent) &&
         iterations_of(from.subspan(outer)).estimate() == to.back().extent.estimate();
}

/// For a reader of one run: spreads its prefetches over the host that has the most iterations, if it has enough.
void spread_prefetch(Access load, const Loop& run, std::span<Sweep* const> hosts, Variable tile) {
  const auto iterations = [](const Sweep* host) { return iterations_of(loops_of(*host)).estimate(); };
  if (hosts.empty()) return;
  Sweep& host = *std::ranges::max(hosts, {}, iterations);
  const auto pace = static_cast<std::int64_t>(iterations(&host) / typical_length(run));
  if (pace == 0 || loops_of(host).empty()) return;
  Index done;
  for (const Loop& loop : loops_of(host))
    done = done * static_cast<std::int64_t>(typical_length(loop)) + Index::variable(loop.variable);
  substitute(load, run.variable, done / pace);
  substitute(load, tile, Index::variable(tile) + 1);
  host.body.add({.kind = Value::Kind::Prefetch, .access = std::move(load)});
}

/// Adds a prefetch of what `reader` will load in the next tile to the costliest of `hosts` that has matching loops. Any
/// address is safe to prefetch.
void add_prefetch(Access load, const Sweep& reader, std::span<Sweep* const> hosts, Variable tile) {
  std::vector<Loop> from = loops_of(reader);
  for (std::size_t i = from.size() - 1; i-- > 0;) {  // A generic reduction seldom has more than one block.
    if (!reader.fold || !reader.fold->loop.extent.depends_on(from[i].variable) || from[i].extent.estimate() != 1)
      continue;
    substitute(load, from[i].variable, 0);
    from.erase(from.begin() + static_cast<std::ptrdiff_t>(i));
  }
  Sweep* best = nullptr;
  for (Sweep* host : hosts) {
    if (walks_alike(from, loops_of(*host)) && (best == nullptr || host->body.cost() > best->body.cost())) best = host;
  }
  if (best == nullptr) return from.size() == 1 ? spread_prefetch(std::move(load), from[0], hosts, tile) : void();
  const std::vector<Loop> to = loops_of(*best);
  substitute(load, from.back().variable, Index::variable(to.back().variable));
  for (std::size_t i = 0; i + 1 < from.size(); ++i)
    substitute(load, from[i].variable, i + 1 < to.size() ? Index::variable(to[i].variable) : 0);
  substitute(load, tile, Index::variable(tile) + 1);
  best->body.add({.kind = Value::Kind::Prefetch, .access = std::move(load)});
}

/// Whether a sweep's load walks along an array that is far larger than the cache, for a tile that fits it well.
bool is_worth_prefetching(const Access& load, const Array& array, std::span<const Loop> loops, Variable tile,
                          const runtime::Target& target) {
  const auto l2_bytes = static_cast<double>(target.l2_bytes);
  return !loops.empty() && array.home != Array::Home::Scratch && array.bytes().estimate() >= 4 * l2_bytes &&
         iterations_of(loops).estimate() * size_of(array.dtype) <= l2_bytes / 4 && load.offset.depends_on(tile) &&
         !load.offset.is_gathered() && load.offset.stride(loops.back().variable) == Index(1);
}

/// The sweeps that are a whole stage each, in the order in which they run.
std::vector<Sweep*> plain_sweeps_of(Nest& nest) {
  std::vector<Sweep*> sweeps;
  for (Block& block : nest.blocks) {
    if (block.loops.empty() && block.statements.size() == 1 && std::holds_alternative<Sweep>(block.statements[0]))
      sweeps.push_back(&std::get<Sweep>(block.statements[0]));
  }
  return sweeps;
}

}  // namespace

void prefetch_next_tiles(LoopPlan& plan, const runtime::Target& target) {
  for (Nest& nest : plan.nests) {
    if (nest.tiles.empty()) continue;
    const std::vector<Sweep*> sweeps = plain_sweeps_of(nest);
    const Variable tile = nest.tiles.back().variable;
    std::set<ArrayId> seen;
    for (std::size_t i = 0; i < sweeps.size(); ++i) {
      const std::vector<Loop> loops = loops_of(*sweeps[i]);
      for (const Value& value : sweeps[i]->body) {
        const bool is_first_read = value.kind == Value::Kind::Load && seen.insert(value.access.array).second;
        if (is_first_read && is_worth_prefetching(value.access, plan.arrays[value.access.array], loops, tile, target))
          add_prefetch(value.access, *sweeps[i], std::span(sweeps).subspan(i + 1), tile);
      }
    }
  }
}

}  // namespace weft::codegen
