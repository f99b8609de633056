#include "codegen/cost/predict_time.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>
#include <utility>
#include <vector>

#include "codegen/ir/strides.hpp"
#include "core/storage/memory.hpp"

namespace weft::codegen {
namespace {

constexpr double l1_bytes = 32 << 10;

/// A loop over pieces counts its last one by its share.
double trips_of(const Loop& loop) {
  return loop.piece_length > 1 ? std::max(loop.covered.estimate() / static_cast<double>(loop.piece_length), 1.0)
                               : typical_length(loop);
}

/// Bytes from beyond a core's own caches. The last cache is shared with other programs, so it gives out gradually.
void add_far_bytes(Demand& demand, double bytes, double bytes_in_use, const runtime::Target& target) {
  const double missed = std::clamp(bytes_in_use / static_cast<double>(target.l3_bytes) - 0.25, 0.0, 1.0);
  demand.memory_bytes += missed * bytes;
  demand.l3_bytes += (1 - missed) * bytes;
}

/// What one tile reads or writes of an array.
struct Touched {
  double bytes = 0, runs = 0;
};

/// Adds up one tile of a nest.
class DemandCounter {
 public:
  DemandCounter(const LoopPlan& plan, const runtime::Target& target) : plan_(plan), target_(target) {}

  Demand run(const Nest& nest) && {
    double tiles = 1;
    for (const Loop& loop : nest.tiles) tiles *= trips_of(loop);
    demand_.tiles = std::max(iterations_of(nest.tiles).estimate(), 1.0);
    if (nest.call) demand_.arithmetic = nest.work.estimate();
    for (const Block& block : nest.blocks) {
      add(block, tiles);
      passes_.push_back(std::exchange(touched_, {}));
    }
    add_traffic(nest, tiles);
    return demand_;
  }

 private:
  void add(const Block& block, double times) {
    for (const Loop& loop : block.loops) {
      demand_.loop_starts += times;
      times *= trips_of(loop);
      loops_.push_back(loop);
    }
    for (const Statement& statement : block.statements) {
      if (const auto* const sweep = std::get_if<Sweep>(&statement)) add(*sweep, times);
      if (const auto* const inner = std::get_if<Block>(&statement)) add(*inner, times);
      if (const auto* const transpose = std::get_if<Transpose>(&statement)) add(*transpose, times);
    }
    loops_.resize(loops_.size() - block.loops.size());
  }

  void add(const Transpose& transpose, double times) {
    constexpr double instructions_per_vector = 6;
    const int size = size_of(plan_.arrays[transpose.from.array].dtype);
    const double bytes = transpose.rows.estimate() * transpose.columns.estimate() * size;
    demand_.accesses += times * instructions_per_vector * bytes / std::min(target_.vector_bytes(), 32);
    touch(transpose.from,
          {{1, transpose.rows.estimate()}, {transpose.from_stride.estimate(), transpose.columns.estimate()}});
  }

  void add(const Sweep& sweep, double times) {
    std::vector<Loop> loops = sweep.loops;
    if (sweep.fold) loops.push_back(sweep.fold->loop);
    const Variable lanes = sweep.lanes > 1 ? sweep.loop_of_lanes().variable : absent;
    std::vector<double> counts = {times};  // How often the inside of the first few loops runs.
    for (const Loop& loop : loops) {
      demand_.loop_starts += counts.back();
      counts.push_back(counts.back() *
                       (loop.variable == lanes ? std::ceil(trips_of(loop) / sweep.lanes) : trips_of(loop)));
    }
    loops_.insert(loops_.end(), loops.begin(), loops.end());
    const auto level_of = [&](const Index& index) {
      std::size_t level = loops.size();
      while (level > 0 && !index.depends_on(loops[level - 1].variable)) --level;
      return level;
    };
    std::set<Index> bends;  // The clamps and quotients, each of which is computed once.
    const auto add_access = [&](const Access& access, std::size_t level, bool is_load) {
      access.offset.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
        const Index bend = Index::of({1, {atom}});
        const bool is_from_a_table = atom->kind == Atom::Kind::Gathered && atom->b == 0;
        if (atom->depth > 0 && !is_from_a_table && level_of(bend) > 0 && bends.insert(bend).second)
          demand_.index_steps += counts[level_of(bend)] * (atom->kind != Atom::Kind::Divide ? 1
                                                           : atom->b.constant()             ? 3
                                                                                            : 12);
      });
      if (level > 0) demand_.index_steps += counts[level - 1];
      const bool is_vector = access.offset.depends_on(lanes);
      const double cost = is_vector ? cost_of_vector_access(access.offset, lanes, sweep.lanes, is_load) : 1;
      demand_.accesses += counts[level] * cost;
      if (access.array == absent) return;
      touch(access);
      const bool is_lane_by_lane = cost >= sweep.lanes && is_vector;
      if (level > 0 && walks_down_a_column(access, is_lane_by_lane ? sweep.loop_of_lanes() : loops[level - 1]))
        demand_.column_steps += counts[level] * (is_lane_by_lane ? sweep.lanes : 1);
    };
    std::vector<std::size_t> levels;
    for (const Value& value : sweep.body) {
      std::size_t level = value.kind == Value::Kind::State ? loops.size() : level_of(value.access.offset);
      for (const ValueId operand : value.operands) level = std::max(level, operand != absent ? levels[operand] : 0);
      levels.push_back(level);
      if (value.kind == Value::Kind::Apply)
        demand_.arithmetic += counts[level] * math::cost_of(sweep.body.signature_of(value));
      if (value.kind == Value::Kind::WordDot) demand_.arithmetic += counts[level];
      if (value.has_index() && value.kind != Value::Kind::Prefetch && value.kind != Value::Kind::Subscript)
        add_access(value.access, level, true);
    }
    for (const Store& store : sweep.stores) add_access(store.access, sweep.loops.size(), false);
    if (sweep.fold) {
      for (const Store& store : sweep.fold->stores) add_access(store.access, loops.size(), false);
      const int chains = sweep.has_lanes_along_fold() ? sweep.fold->vectors : sweep.unroll;
      // A step cannot start before the last has ended, however little it does.
      constexpr double instructions_in_a_chain = 8;
      const bool waits =
          std::ranges::any_of(sweep.fold->states, [](const auto& state) { return is_float(state.dtype); });
      if (waits)
        demand_.arithmetic += counts.back() * std::max(instructions_in_a_chain / chains - sweep.body.cost(), 0.0);
      const double joins = sweep.has_lanes_along_fold() ? chains + std::log2(sweep.lanes) : 0;
      demand_.arithmetic += counts[sweep.loops.size()] * (sweep.fold->finish.cost() + joins * sweep.fold->merge.cost());
    }
    loops_.resize(loops_.size() - loops.size());
  }

  /// Whether each step takes another cache line, and there are more of those than stay in the first cache.
  [[nodiscard]] bool walks_down_a_column(const Access& access, const Loop& loop) const {
    // A stride with a large power of two in it reaches few of the cache's sets.
    constexpr std::int64_t way_bytes = 4096, ways = 8, longest_cached_column = 64;
    const auto stride = static_cast<std::int64_t>(std::min(stride_bytes(access, loop.variable, plan_.arrays), 1e15));
    const std::int64_t cached = std::min(ways * way_bytes / std::gcd(stride, way_bytes), longest_cached_column);
    return stride > 2 * static_cast<std::int64_t>(runtime::cache_line) && trips_of(loop) > static_cast<double>(cached);
  }

  /// Notes what an access reaches as the open loops run. Each of the `walks` is a stride and a length.
  void touch(const Access& access, std::vector<std::pair<double, double>> walks = {}) {
    const Array& array = plan_.arrays[access.array];
    const double size = size_of(array.dtype);
    for (const Loop& loop : loops_) {
      const std::optional<Index> stride = access.offset.usual_stride(loop.variable);
      if (stride != Index(0)) walks.emplace_back(stride ? std::abs(stride->estimate()) : INFINITY, trips_of(loop));
    }
    std::ranges::sort(walks);
    double run = 1;
    double runs = 1;
    for (const auto& [stride, length] : walks) {
      const bool continues = (stride - run) * size <= runtime::cache_line;
      (continues ? run : runs) = continues ? run + stride * (length - 1) : runs * length;
    }
    const double bytes = runs * (run * size + runtime::cache_line - size);
    const double share = std::min(array.bytes().estimate() / bytes, 1.0);
    Touched& most = touched_[access.array];
    if (bytes * share > most.bytes) most = {bytes * share, runs * share};
  }

  void add_traffic(const Nest& nest, double tiles) {
    const auto l2_bytes = static_cast<double>(target_.l2_bytes);
    double in_plan = 0;
    for (const Array& array : plan_.arrays)
      in_plan += array.home != Array::Home::Scratch ? array.bytes().estimate() : 0;
    const double scratch = nest.scratch_bytes.estimate();
    std::set<ArrayId> seen;
    double far_bytes = 0;
    for (const std::map<ArrayId, Touched>& pass : passes_) {
      for (const auto& [id, touched] : pass) {
        const Array& array = plan_.arrays[id];
        const bool is_cached = array.home == Array::Home::Scratch
                                   ? scratch <= l2_bytes
                                   : array.bytes().estimate() <= l2_bytes / 2 ||
                                         (!seen.insert(id).second && touched.bytes + scratch <= l2_bytes);
        if (is_cached && scratch + touched.bytes > l1_bytes) demand_.l2_bytes += tiles * touched.bytes;
        if (is_cached) continue;
        far_bytes += tiles * touched.bytes;
        demand_.runs += tiles * touched.runs;
      }
    }
    add_far_bytes(demand_, far_bytes, in_plan + scratch * std::min(target_.cores, 2), target_);
  }

  const LoopPlan& plan_;
  const runtime::Target& target_;
  Demand demand_;
  std::vector<Loop> loops_;  ///< Those that are open, within the tile.
  std::map<ArrayId, Touched> touched_;
  std::vector<std::map<ArrayId, Touched>> passes_;  ///< One for each stage.
};

}  // namespace

Demand demand_of(const LoopPlan& plan, const Nest& nest, const runtime::Target& target) {
  return DemandCounter(plan, target).run(nest);
}

// The weights are nanoseconds, fitted to the times of generated pipelines on two cores.
double time_of(const Demand& demand, const runtime::Target& target) {
  constexpr double launch = 1000;
  constexpr double cores_that_fill_memory = 6;
  const double cores = demand.tiles / std::ceil(demand.tiles / target.cores);
  const double work = 0.1 * demand.arithmetic + 0.18 * demand.accesses + 1.5 * demand.loop_starts +
                      0.45 * demand.index_steps + 0.38 * demand.column_steps + 0.001 * demand.l2_bytes;
  const double waiting = 0.008 * demand.l3_bytes + 0.1 * demand.runs;
  return launch + (work + waiting) / cores + 0.02 * demand.memory_bytes / std::min(cores, cores_that_fill_memory);
}

double ideal_time(const SizedGraph& sized, const LoopPlan& plan, const runtime::Target& target) {
  Demand demand{.tiles = static_cast<double>(target.cores)};
  for (const graph::Node& node : sized.graph.nodes) {
    const bool is_op = node.kind() == graph::NodeKind::Elementwise;
    if (!is_op && node.kind() != graph::NodeKind::Reduce && node.kind() != graph::NodeKind::Scan) continue;
    const graph::Node& input = sized.graph[node.inputs.back()];
    const double vectors = sized.size_of((is_op ? node : input).shape) * size_of(input.dtype) / target.vector_bytes();
    demand.arithmetic += vectors * (is_op ? math::cost_of(signature_of(sized.graph, node)) : 1);
    demand.accesses += vectors / 2;
  }
  double bytes = 0;
  for (const Array& array : plan.arrays)
    bytes += array.home == Array::Home::Operand || array.home == Array::Home::Target ? array.bytes().estimate() : 0;
  add_far_bytes(demand, bytes, bytes, target);
  return time_of(demand, target);
}

double predict_time(const LoopPlan& plan, const runtime::Target& target) {
  double time = 0;
  for (const Nest& nest : plan.nests) time += time_of(demand_of(plan, nest, target), target);
  return time;
}

}  // namespace weft::codegen
