#pragma once

// Arrays, loops, and the sweep, which is the usual statement of a nest. See loops.hpp.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/body.hpp"

namespace weft::codegen {

/// Elements in memory.
struct Array {
  enum class Home : std::uint8_t {
    Operand,    ///< The caller's, at the address in `slot`.
    Target,     ///< Likewise, and written.
    Temporary,  ///< Between nests, at the address in `slot`.
    Scratch,    ///< Within one tile, at `scratch_offset`.
    Report,     ///< The words of a runtime::IndexReport, which a GPU writes to the host.
  };

  Home home = Home::Temporary;
  DType dtype = DType::Bool;
  std::vector<Index> extents{};
  std::vector<Index> strides{};
  graph::Slot slot = absent;
  Index scratch_offset{};
  std::string reason{};  ///< What a temporary or scratch is for.
  bool is_for_overlap = false;
  bool is_read_back = false;    ///< By later stages of the plan.
  bool is_a_stack = false;      ///< Of a loop.
  bool is_overwritten = false;  ///< An operand that a target overlaps.
  ArrayId alias_of = absent;    ///< Earlier scratch, whose bytes it sees in another dtype.

  /// An axis that repeats one element does not count.
  [[nodiscard]] Index size() const {
    Index product = 1;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) product *= strides[axis] == 0 ? 1 : extents[axis];
    return product;
  }
  [[nodiscard]] Index bytes() const { return size() * size_of(dtype); }
};

/// Counts from 0, and may be empty.
struct Loop {
  Variable variable;
  Index extent;
  /// All the values that `extent` takes, if they are known. They tell which vector tails can occur.
  std::vector<std::int64_t> lengths{};
  /// If it counts the pieces of a longer loop, for printing: their length, and that loop's extent.
  std::int64_t piece_length = 1;
  Index covered{};
  /// Its iterations depend on each other, as along a scan or the indices of a scatter. Such loops are never cut into
  /// tiles, and keep their order among themselves.
  bool is_ordered = false;
  double expected_length = 0;  ///< If positive, cost models take it in place of the extent's estimate.
};

inline Loop make_loop(Variable variable, const Index& extent) {
  const std::optional<std::int64_t> length = extent.constant();
  return {variable, extent, length ? std::vector{*length} : std::vector<std::int64_t>()};
}

/// The usual extent of a loop, for cost models.
[[nodiscard]] double typical_length(const Loop& loop);

/// A loop over the pieces of `length` into which `extent` is cut.
[[nodiscard]] Loop pieces_of(Variable piece, const Index& extent, const Index& length);

/// The part of `whole` in piece number `piece`, when it is cut into pieces of `length`.
[[nodiscard]] Loop piece_of(const Loop& whole, Variable piece, const Index& length);

/// One loop, with the inner one's variable, over all the iterations of two.
[[nodiscard]] Loop joined_loop(const Loop& outer, const Loop& inner);

/// A vector load with a constant stride up to this takes whole vectors and shuffles them. A wider one goes lane by
/// lane.
inline constexpr std::int64_t widest_shuffled_stride = 4;

/// Whether a vector of such an index is worth checking for being one whole or repeated load.
inline bool is_usually_contiguous(const Index& offset, Variable lanes) {
  const std::optional<Index> stride = offset.usual_stride(lanes);
  return stride == Index(1) || stride == Index(0);
}

/// How a store on a GPU combines its value with an element that other threads update too.
enum class Atomic : std::uint8_t { None, Add, Max };

struct Store {
  Access access;
  ValueId value;
  /// Bypasses the caches where this is positive. It does not depend on any loop.
  Index streams{};
  /// Of a scatter, whose lanes may meet in one element, and so take their turns in order.
  std::optional<graph::Update> update{};
  Atomic atomic = Atomic::None;
  ValueId guard =
      absent;  ///< A bool without which nothing is stored. A CPU stores a whole iteration if any lane has it.
};

/// Decoupled look-back, which joins the tiles of one row of a scan. Each tile posts its total on a board in memory, and
/// adds up those of the tiles before it. The last of every 32 tiles posts their sum on the next level, so a tile reads
/// few totals, and always in the same order.
struct LookBack {
  static constexpr int group_bits = 5;
  /// A total travels in two halves, each with a bit that says that it has been posted.
  static constexpr int words_of_a_total = 2;

  Access board;  ///< The row's totals, by level and tile. They start as zeros.
  Loop tiles;
  int levels;
};

/// A loop inside all of a sweep's loops, which carries running values from one iteration to the next.
struct Fold {
  struct State {
    DType dtype;
    std::uint64_t initial;
    ValueId next;        ///< In the sweep's body.
    ValueId exact_next;  ///< The same for the exact pass.
    ValueId merged;      ///< In `merge`.
    /// Its bits depend on the order of the lanes, as those of a sum of floats do. So the exact pass, which another
    /// state may need, must not replace it.
    bool is_ordered_by_lanes;
    ValueId start = absent;  ///< In the sweep's body, in place of `initial`.
  };

  Loop loop;
  std::vector<State> states{};
  /// If positive, the vector lanes run along this loop, in so many vectors of running values, which `merge` joins at
  /// the end. There the states of the upper half follow those of the lower half.
  int vectors = 0;
  Body merge{};
  /// Computes what the sweep stores from the final states.
  Body finish{};
  /// A bool in `finish`. If it holds in any lane, or the loop is no longer than `exact_up_to`, the result comes from an
  /// exact pass, which takes the elements in order.
  ValueId needs_exact = absent;
  std::int64_t exact_up_to = 0;
  int steps_at_once = 1;  ///< How far a loop that takes the elements in order is unrolled.
  /// Each round of those steps brings some cache lines into the second cache, while `countdown` is negative.
  struct Prefetch {
    Access first;
    int lines;
    Index countdown;
  };
  std::optional<Prefetch> prefetch{};
  std::vector<Store> stores{};  ///< In every iteration, of values in the sweep's body.
  /// It ends early once its first state is false in every lane. If that never happens, the evaluation will throw, so
  /// later folds may take no step at all.
  bool has_condition = false;
  ValueId guard = absent;  ///< A bool of the sweep's body. Unless it holds in some lane, no step is taken.

  // On a GPU.
  int spacing = 1;            ///< From the thread of one lane to that of the next.
  ArrayId exchange = absent;  ///< Scratch through which lanes in different warps meet.
  bool is_scan = false;       ///< The lanes join at every step, and not at the end.
  std::optional<LookBack> look_back{};
  /// Its steps are all unrolled, and it shares its variables with the nest's other such folds. So each thread meets
  /// the same elements of a row in all of them, and keeps in registers what it has loaded or computed.
  bool is_held = false;
};

/// A sweep is a perfect loop nest: loops with nothing between them, around one body. Each value is computed in the
/// outermost loop that allows it, and every load of an iteration comes before its stores.
struct Sweep {
  std::vector<Loop> loops;  ///< Outermost first.
  Body body{};
  std::vector<Store> stores{};  ///< Of values in `body`, or in the fold's `finish`.
  std::optional<Fold> fold{};
  int lanes = 1;
  int unroll = 1;  ///< Vectors in each iteration. On a GPU, the elements that a thread loads before it waits.
  bool aligns_stores = false;  ///< Its vectors start where its first store meets a cache line.

  [[nodiscard]] bool has_lanes_along_fold() const { return fold && fold->vectors > 0; }
  /// Expects several lanes.
  [[nodiscard]] const Loop& loop_of_lanes() const { return has_lanes_along_fold() ? fold->loop : loops.back(); }
};

}  // namespace weft::codegen
