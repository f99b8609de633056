// A stable merge sort. To merge two runs, each item counts those of the other run that go before it, and so finds its
// place without the help of any other.

#include "codegen/ir/gpu_limits.hpp"
#include "codegen/llvm/gpu/iteration.hpp"
#include "codegen/llvm/gpu/statements.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr int tile_items = SortedItems::tile_items;

/// What sorting pieces and merging runs have in common: each thread holds some items of a tile.
class TileSorter {
 public:
  struct Item {
    llvm::Value* is_live;
    llvm::Value* key;
    llvm::Value* position;
    Int place;  ///< In shared memory.
  };
  /// Sorted keys in shared memory, against which an item is merged.
  struct Rivals {
    Int start, length;
    llvm::Value* win_ties;
  };

  TileSorter(KernelContext& context, const SortedItems& arrays)
      : context_(context), builder_(context.builder), arrays_(arrays) {}

  /// The places that a thread takes when items move in or out.
  [[nodiscard]] std::vector<Int> own_places() const {
    std::vector<Int> places;
    for (int first = 0; first < tile_items; first += context_.threads())
      places.push_back(context_.thread().narrow() + first);
    return places;
  }

  llvm::Value* load(const Access& from, Int index) {
    const DType dtype = context_.plan.arrays[from.array].dtype;
    return context_.load(context_.moved(context_.address_of(from), index, dtype), dtype);
  }

  void store(const Access& to, Int index, llvm::Value* value) {
    const DType dtype = context_.plan.arrays[to.array].dtype;
    context_.store_run(context_.moved(context_.address_of(to), index, dtype), dtype, {value});
  }

  void share_keys(const std::vector<Item>& items) {
    for (const Item& item : items)
      context_.when(item.is_live, [&] { store({arrays_.shared_keys}, item.place, item.key); });
    context_.barrier();
  }

  /// For each item, how many of its rivals go first. No run is as long as twice `first_step`, a power of two.
  Values count_earlier(const std::vector<Item>& items, const std::vector<Rivals>& rivals, Int first_step) {
    Values counts(items.size(), builder_.getInt32(0));
    counts.push_back(first_step);
    const auto has_steps = [&](const Values& now) { return builder_.CreateIsNotNull(now.back()); };
    counts = context_.repeat_while(counts, has_steps, [&](Values now) {
      const Int step = context_.of(now.back());
      for (std::size_t i = 0; i < items.size(); ++i) {
        const Int count = context_.of(now[i]) + step;
        llvm::Value* const exists = context_.both(items[i].is_live, count <= rivals[i].length);
        llvm::Value* const rival = load({arrays_.shared_keys}, where(exists, rivals[i].start - 1 + count, 0));
        llvm::Value* const wins =
            builder_.CreateOr(builder_.CreateICmpULT(rival, items[i].key),
                              builder_.CreateAnd(rivals[i].win_ties, builder_.CreateICmpEQ(rival, items[i].key)));
        now[i] = builder_.CreateSelect(builder_.CreateAnd(exists, wins), count, now[i]);
      }
      now.back() = step >> 1;
      return now;
    });
    context_.barrier();
    return counts;
  }

  /// Through shared memory, so that neighbouring threads write neighbouring items. Those of `own_places` go to
  /// `targets`.
  void write(const std::vector<Item>& items, const std::vector<Int>& targets) {
    for (const Item& item : items)
      context_.when(item.is_live, [&] { store({arrays_.shared_positions}, item.place, item.position); });
    share_keys(items);
    for (std::size_t i = 0; const Int& place : own_places()) {
      context_.when(items[i].is_live, [&] {
        store(arrays_.keys, targets[i], load({arrays_.shared_keys}, place));
        store(arrays_.positions, targets[i], load({arrays_.shared_positions}, place));
      });
      ++i;
    }
  }

 private:
  KernelContext& context_;
  llvm::IRBuilder<>& builder_;
  const SortedItems& arrays_;
};

/// Where two runs lie in the half that is read.
struct RunPair {
  Int left, right, left_length, right_length;
};

/// How many of the first `count` merged items come from the left run. The threads of a warp try 32 answers at a time.
Int left_share(KernelContext& context, TileSorter& sorter, const Access& keys, const RunPair& runs, Int count) {
  const auto is_open = [&](const Values& bounds) { return context.of(bounds[0]) < context.of(bounds[1]); };
  const Values first = {greater(count - runs.right_length, 0), lesser(count, runs.left_length)};
  return context.of(context.repeat_while(first, is_open, [&](const Values& bounds) {
    const Int low = context.of(bounds[0]);
    const Int high = context.of(bounds[1]);
    const Int step = (high - low + (warp_threads - 1)) / warp_threads;
    const Int tried = low + (context.lane() + 1) * step - 1;
    const Int probed = lesser(tried, high - 1);
    llvm::Value* const goes_first = context.builder.CreateICmpULE(sorter.load(keys, runs.left + probed),
                                                                  sorter.load(keys, runs.right + count - 1 - probed));
    const Int next = low + context.count_in_warp(context.both(tried < high, goes_first)) * step;
    return Values{next, lesser(high, next + step - 1)};
  })[0]);
}

}  // namespace

void emit_method(KernelContext& context, const Collective& step, const SortPieces& sort) {
  TileSorter sorter(context, sort.items);
  const Int pitch = context.of(sort.pitch).narrow();
  const Int length = context.of(sort.along.extent).narrow();
  std::vector<TileSorter::Item> items;
  std::vector<Int> row_starts, targets;
  Values ranks;  // Each item's place within its piece, and last the length of the sorted runs.
  for (const Int& place : sorter.own_places()) {
    const Int row = place / pitch;
    const Int column = place - row * pitch;
    llvm::Value* const is_live = context.both(row < context.of(sort.rows.extent).narrow(), column < length);
    context.bind(sort.rows.variable, where(is_live, row, 0).wide());
    context.bind(sort.along.variable, where(is_live, column, 0).wide());
    const Int position = context.of(sort.origin) + column;
    llvm::Type* const type = context.type_of(context.plan.arrays[sort.items.positions.array].dtype);
    items.push_back(
        {is_live, Iteration(context, step.body)[sort.key], context.builder.CreateTrunc(position, type), place});
    row_starts.push_back(row * pitch);
    targets.push_back(context.of(sort.items.row_length) * row + position);
    ranks.push_back(column);
  }
  const auto move_items = [&](const Values& now) {
    for (std::size_t i = 0; i < items.size(); ++i) items[i].place = row_starts[i] + context.of(now[i]);
  };
  ranks.push_back(context.builder.getInt32(1));
  const auto has_runs = [&](const Values& now) { return context.of(now.back()) < length; };
  move_items(context.repeat_while(ranks, has_runs, [&](Values now) {
    const Int span = context.of(now.back());
    move_items(now);
    sorter.share_keys(items);
    std::vector<TileSorter::Rivals> rivals;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const Int rank = context.of(now[i]);
      const Int start = (rank & (0 - span)) ^ span;
      rivals.push_back({row_starts[i] + start, lesser(span, length - start), start < rank});
    }
    const Values counts = sorter.count_earlier(items, rivals, span);
    for (std::size_t i = 0; i < items.size(); ++i) now[i] = (context.of(now[i]) & (span ^ -1)) + context.of(counts[i]);
    now.back() = span * 2;
    return now;
  }));
  sorter.write(items, targets);
}

void emit_method(KernelContext& context, const Collective& /*step*/, const MergeRuns& merge) {
  TileSorter sorter(context, merge.items);
  const Int span = context.of(tile_items) << context.of(merge.round);
  const Int origin = context.of(merge.origin);
  const Int wanted = context.of(merge.wanted);
  const Int start = origin & (0 - span * 2);
  const Int rest = context.of(merge.items.row_length) - start;
  const Int left = context.of(merge.source_shift) + start;
  const RunPair runs{left, left + span, lesser(lesser(span, wanted), rest),
                     lesser(lesser(span, wanted), greater(rest - span, 0))};
  const Int first = origin - start;
  const Int last = lesser(first + tile_items, lesser(runs.left_length + runs.right_length, wanted));
  context.leave_if(last <= first);

  // Two warps find where the tile starts and ends in the left run.
  const Int warp = context.thread() / warp_threads;
  const Access ends{merge.items.shared_positions};
  llvm::Type* const type = context.type_of(context.plan.arrays[ends.array].dtype);
  context.when(warp < 2, [&] {
    const Int share = left_share(context, sorter, merge.items.keys, runs, where(warp.equals(0), first, last));
    context.when(context.lane().equals(0), [&] { sorter.store(ends, warp, context.builder.CreateTrunc(share, type)); });
  });
  context.barrier();
  const Int left_first = context.of(sorter.load(ends, context.of(0)));
  const Int from_left = (context.of(sorter.load(ends, context.of(1))) - left_first).narrow();
  const Int count = (last - first).narrow();

  std::vector<TileSorter::Item> items;
  std::vector<TileSorter::Rivals> rivals;
  std::vector<Int> targets;
  for (const Int& place : sorter.own_places()) {
    const Int taken = lesser(place, count - 1);
    llvm::Value* const is_right = from_left <= taken;
    const Int source = where(is_right, runs.right + first - left_first - from_left, runs.left + left_first) + taken;
    items.push_back(
        {place < count, sorter.load(merge.items.keys, source), sorter.load(merge.items.positions, source), place});
    rivals.push_back({where(is_right, 0, from_left), where(is_right, from_left, count - from_left), is_right});
    targets.push_back(origin + place);
  }
  sorter.share_keys(items);
  const Values counts = sorter.count_earlier(items, rivals, context.of(tile_items / 2).narrow());
  for (std::size_t i = 0; i < items.size(); ++i)
    items[i].place = items[i].place - where(rivals[i].win_ties, from_left, 0) + context.of(counts[i]);
  sorter.write(items, targets);
}

}  // namespace weft::codegen::gpu
