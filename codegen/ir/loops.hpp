#pragma once

// The loop IR: what the schedule produces, `explain` prints and the LLVM back end emits. Every decision about order,
// tiles, vectors and memory has been taken by now.
//
// On a GPU, a tile is a block of threads and scratch is its shared memory. The threads share out the iterations of each
// sweep, apart from its ordered loops, and wait for each other after it. A lane is a thread.

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "codegen/ir/choices.hpp"
#include "codegen/ir/collective.hpp"
#include "codegen/ir/sweep.hpp"
#include "runtime/plan/gpu_code.hpp"
#include "runtime/plan/repeat.hpp"

namespace weft::codegen {

/// Copies a block through register shuffles: to[row * to_stride + column] = from[column * from_stride + row].
struct Transpose {
  Access from, to;
  Index from_stride, to_stride;
  Index rows, columns;
};

/// One tile of a matrix product on a GPU. For each slab of the summed axis, the threads copy both factors to scratch,
/// and then each multiplies them into a patch of the result that it keeps in registers.
struct SharedProduct {
  /// The rows or the columns.
  struct Side {
    Loop loop;
    int length;  ///< A power of two that the loop does not pass.
    int patch;
    Sweep copy;      ///< Fills `factor`, with zeros past the end of the summed axis.
    ArrayId factor;  ///< Of the slab's length by this side's.
  };

  std::array<Side, 2> sides;
  Loop slabs;
  Access result;
};

struct Block;
using Statement = std::variant<Sweep, Transpose, SharedProduct, Collective, Block>;

/// Statements that run in order, inside plain loops.
struct Block {
  std::vector<Loop> loops;
  std::vector<Statement> statements;
};

/// The sweep with which a block ends, if it does, however deep within other blocks.
[[nodiscard]] Sweep* last_sweep_of(Block& block);
[[nodiscard]] inline const Sweep* last_sweep_of(const Block& block) { return last_sweep_of(const_cast<Block&>(block)); }

/// A call of library code on whole arrays, a row at a time.
struct RoutineCall {
  struct Argument {
    DType dtype;
    ArrayId array;  ///< Absent for a scalar.
    graph::Slot scalar;
    Index row_length;
    std::vector<Index> row_shape;
    graph::CallRole role;
  };

  graph::Callee callee;
  int cost;
  std::vector<Argument> arguments{};  ///< The inputs, and then the results.
  int loop = absent;                  ///< In place of a callee: the number of an outlined loop.
};

struct Repetition;

/// One function. Its tiles are the iterations of `tiles`, and are independent.
struct Nest {
  std::vector<Loop> tiles;
  std::vector<Block> blocks;
  Index scratch_bytes;
  Index work;
  /// The least that it must compute: floating-point operations, and simple vector operations on four bytes.
  Index flops, operations;
  int kernel = 0;
  bool is_pass = true;              ///< False for a small step before or after its kernel's main nest.
  std::string boundary;             ///< Why it is not fused with the nests that follow.
  std::optional<RoutineCall> call;  ///< In place of blocks, with a row for each tile.
  /// If present, it writes one temporary of bools, and once that holds this value the other tiles do not matter.
  std::optional<bool> settling_value{};
  /// Of a loop that repeats other nests. `call` then lists the arrays that those use.
  std::shared_ptr<const Repetition> repetition{};
  /// If it computes only a window that its slots give: its whole extent on each local axis. It then runs all its tiles.
  std::vector<Index> window_extents{};

  // On a GPU.
  int threads = 0;  ///< Of each block.
  /// It is launched once for each of these, unless that is absent.
  std::optional<Loop> rounds{};
  /// A counter from which each block draws its tile, so that it may wait for the tiles before: they have all started.
  Access tickets{};
  /// Results of checks of indices. It does nothing if one is 0.
  std::vector<ArrayId> guards{};
  runtime::LibraryProduct product{};
};

/// A runtime::LocalAxis, before its sizes have numbers.
struct LocalAxis {
  Index extent;
  runtime::LocalAxis described{};
  std::vector<std::pair<Index, Index>> sizes_of_moves{};
};

struct LoopPlan {
  std::vector<Array> arrays;
  std::vector<Nest> nests;  ///< In the order in which they run.
  int slot_count = 0;       ///< The call's slots, after which the temporaries' follow.
  int symbol_count = 0;
  bool is_for_gpu = false;
  Choices choices{};  ///< That led to it, in the order in which they were made, if the chooser listed them.
  std::vector<LocalAxis> local_axes{};  ///< Of a loop's step, if its nests compute windows.
  bool lacks_only_steps = false;        ///< As in runtime::Program.
};

/// A loop whose step is a plan of its own. The slots are those of the step, and the arrays those of the plan around it.
/// See runtime::Repeat.
struct Repetition {
  struct State {
    graph::Slot read, write;
    ArrayId initial, last, spare;
  };
  struct Stack {
    graph::Slot write;
    ArrayId array;
    bool is_flipped;
  };

  LoopPlan step;
  Index count;
  graph::Slot counters;
  bool has_condition;
  std::vector<std::pair<graph::Slot, ArrayId>> fixed{};
  std::vector<State> states{};
  std::vector<Stack> stacks{};
};

/// What a loop with a condition is expected to take, whatever its limit.
inline constexpr std::int64_t usual_steps_of_a_while = 32;

/// Visits the nests in the order of their launches, where those of a step follow their loop's. Each comes with its
/// plan.
void for_each_nest(const LoopPlan& plan, const std::function<void(const LoopPlan&, const Nest&)>& visit);

/// The product of the loops' extents.
[[nodiscard]] Index iterations_of(std::span<const Loop> loops);

/// Calls `visit` for each load and store of the nest.
void for_each_access(const Nest& nest, const std::function<void(const Access&)>& visit);

/// The arrays that the nest loads or stores.
[[nodiscard]] std::set<ArrayId> arrays_of(const Nest& nest);

/// Those among them that it stores, or uses to pass values between threads.
[[nodiscard]] std::set<ArrayId> arrays_written_by(const Nest& nest);

/// Throws InternalError unless every variable, value and array is defined where it is used.
void verify(const LoopPlan& plan);

}  // namespace weft::codegen
