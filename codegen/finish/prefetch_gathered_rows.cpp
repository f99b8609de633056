#include "codegen/finish/prefetch_gathered_rows.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

namespace weft::codegen {
namespace {

/// About what can be on its way from memory at once.
constexpr double bytes_ahead = 4096;
/// Along a longer row the CPU soon fetches ahead by itself.
constexpr double longest_row_bytes = 8192;
constexpr int costliest_subscript = 24;

class GatherPrefetcher {
 public:
  GatherPrefetcher(const std::vector<Array>& arrays, const runtime::Target& target)
      : arrays_(arrays), target_(target) {}

  void visit(Block& block, std::vector<Loop> outer) {
    outer.insert(outer.end(), block.loops.begin(), block.loops.end());
    for (Statement& statement : block.statements) {
      if (auto* const inner = std::get_if<Block>(&statement)) visit(*inner, outer);
      if (auto* const sweep = std::get_if<Sweep>(&statement)) visit(*sweep, outer);
    }
  }

 private:
  void visit(Sweep& sweep, std::vector<Loop> loops) {
    if (sweep.lanes == 1) return;
    loops.insert(loops.end(), sweep.loops.begin(), sweep.loops.end());
    const Loop& lanes = sweep.loop_of_lanes();
    if (sweep.fold) loops.push_back(sweep.fold->loop);
    std::vector<Access> rows;
    for (const Value& value : sweep.body) {
      if (value.kind == Value::Kind::Load) rows.push_back(value.access);
    }
    for (const Store& store : sweep.stores) rows.push_back(store.access);
    for (const Access& row : rows) {
      const Array& array = arrays_[row.array];
      if (row.offset.is_gathered() && row.offset.stride(lanes.variable) == Index(1) &&
          array.bytes().estimate() > static_cast<double>(target_.l2_bytes) &&
          typical_length(lanes) * size_of(array.dtype) <= longest_row_bytes) {
        add_prefetch(sweep, row, loops);
      }
    }
  }

  /// Looks ahead along the innermost loop that chooses rows and is long enough.
  void add_prefetch(Sweep& sweep, Access access, const std::vector<Loop>& loops) {
    double bytes = size_of(arrays_[access.array].dtype);
    for (const Loop& loop : std::views::reverse(loops)) {
      const double steps = std::ceil(bytes_ahead / bytes);
      bytes *= access.offset.depends_on(loop.variable) ? typical_length(loop) : 1;
      if (access.offset.stride(loop.variable) || typical_length(loop) < 4 * steps) continue;
      // The extent of another loop must not hang on this one, or the index that is read ahead might not exist.
      if (std::ranges::any_of(loops, [&](const Loop& other) { return other.extent.depends_on(loop.variable); })) return;
      Body subscripts;
      subscripts.take_subscripts(sweep.body, access.offset);
      if (subscripts.cost() > costliest_subscript) return;
      const Index later = min(Index::variable(loop.variable) + static_cast<std::int64_t>(steps), loop.extent - 1);
      const auto look_ahead = [&](Access& of) { substitute(of, loop.variable, later); };
      sweep.body.append(subscripts, look_ahead);
      look_ahead(access);
      sweep.body.add({.kind = Value::Kind::Prefetch, .access = std::move(access)});
      return;
    }
  }

  const std::vector<Array>& arrays_;
  const runtime::Target& target_;
};

}  // namespace

void prefetch_gathered_rows(LoopPlan& plan, const runtime::Target& target) {
  for (Nest& nest : plan.nests) {
    for (Block& block : nest.blocks) GatherPrefetcher(plan.arrays, target).visit(block, {});
  }
}

}  // namespace weft::codegen
