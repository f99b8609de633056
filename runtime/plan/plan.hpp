#pragma once

// A plan: the code for one graph, and all that the runtime needs in order to run it.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include <weft/profiler.hpp>

#include "core/process/target.hpp"
#include "core/storage/memory.hpp"
#include "graph/match.hpp"
#include "runtime/plan/gpu_code.hpp"
#include "runtime/plan/repeat.hpp"

namespace weft::runtime {

/// Computes one size from earlier ones. Products saturate.
struct SizeStep {
  enum class Op : std::uint8_t { Constant, Add, Multiply, Divide, Min, Max };
  Op op = Op::Constant;
  std::int64_t a = 0, b = 0;  ///< Two SizeIds, or the constant in `a`.

  static auto fields(auto& self) { return std::tie(self.op, self.a, self.b); }
};

/// Runs tiles [first, last). `arguments` holds the call's slots and then the address of each temporary.
using NestFunction = void (*)(const std::uint64_t* arguments, const std::int64_t* symbols, std::byte* scratch,
                              std::int64_t first, std::int64_t last);

/// An input or a result of a Call.
struct CallArgument {
  DType dtype;
  int slot;
  std::vector<SizeId> shape;  ///< Of one position in the batch.
  bool is_scalar;             ///< The slot holds the element, not its address.
  graph::CallRole role;

  static auto fields(auto& self) { return std::tie(self.dtype, self.slot, self.shape, self.is_scalar, self.role); }
};

/// For the first pass of an `any` or an `all`: the bools that it writes, and the value that settles the answer.
struct EarlyStop {
  int slot = graph::absent;
  SizeId count = 0;
  bool value = false;

  static auto fields(auto& self) { return std::tie(self.slot, self.count, self.value); }
};

/// One loop nest, or one Call, whose tiles may run in any order and on any thread.
struct Launch {
  SizeId tiles;
  SizeId scratch_bytes;  ///< For each thread.
  SizeId work;           ///< In simple operations on four bytes.

  // For the profiler.
  int kernel;
  SizeId flops, operations, temporary_bytes;
  std::vector<int> slots;  ///< Of the operands and targets that it touches.
  bool is_scattered;
  /// If there are any, the Call runs in place of the nest's function, with a position of its batch for each tile.
  std::vector<CallArgument> arrays{};
  graph::Callee callee{};
  SizeId rounds = 0;  ///< How often it is launched in a row, on a GPU.
  EarlyStop early_stop{};
  int repeat = graph::absent;  ///< Of a loop: its place among the program's.
  /// Of a launch that computes a window: its extent on each of its loop's local axes.
  std::vector<SizeId> window_extents{};

  [[nodiscard]] bool is_plain_nest() const {
    return arrays.empty() && repeat == graph::absent && early_stop.slot == graph::absent;
  }
  static auto fields(auto& self) {
    return std::tie(self.tiles, self.scratch_bytes, self.work, self.kernel, self.flops, self.operations,
                    self.temporary_bytes, self.slots, self.is_scattered, self.arrays, self.callee, self.rounds,
                    self.early_stop, self.repeat, self.window_extents);
  }
};

/// Memory that lives from one launch to another, both included.
struct Temporary {
  SizeId bytes;
  int first_launch, last_launch;
  bool is_for_overlap;

  static auto fields(auto& self) {
    return std::tie(self.bytes, self.first_launch, self.last_launch, self.is_for_overlap);
  }
};

/// A plan's data, apart from a CPU's code.
struct Program {
  std::vector<SizeStep> size_steps;
  std::vector<Temporary> temporaries;
  std::vector<Launch> launches;
  std::vector<Repeat> repeats;
  bool lacks_only_steps = false;  ///< Its symbols are all numbers of steps.
  GpuCode gpu_code;

  /// The next launch that is not within this one's loop.
  [[nodiscard]] std::size_t launch_after(std::size_t index) const {
    const int repeat = launches[index].repeat;
    return index + 1 + (repeat != graph::absent ? static_cast<std::size_t>(repeats[repeat].launch_count) : 0);
  }
  static auto fields(auto& self) {
    return std::tie(self.size_steps, self.temporaries, self.launches, self.repeats, self.lacks_only_steps,
                    self.gpu_code);
  }
};

/// A number that is not 0, and that no other call of this returns.
inline std::uint64_t new_serial() {
  static constinit std::atomic<std::uint64_t> last = 0;
  return ++last;
}

struct Plan {
  std::uint64_t id = new_serial();
  Origin origin = Origin::compiled;
  std::string graph;  ///< Encoded. With the target, it lets the profiler list the code.
  Target target;
  Program program;
  std::vector<NestFunction> functions;  ///< One for each launch, on a CPU.
  std::shared_ptr<void> code;           ///< Keeps the functions in memory. On a GPU it is a gpu::Modules.
  std::int64_t code_bytes = 0;
  mutable std::atomic<std::int64_t> last_used = 0;  ///< By the plan cache's clock.
};

/// A plan with the sizes for one call.
struct BoundPlan {
  std::shared_ptr<const Plan> plan;  ///< Null if there is none.
  std::vector<std::int64_t> sizes;
  bool is_generic = false;
  /// The call's slot for each of the plan's, if the plan was made for a call that numbered them otherwise.
  std::vector<int> slots{};
  /// There is no plan for this call, but there would be if its targets overlapped no operand.
  bool lacks_overlap = false;
  bool is_new = false;  ///< The plan was compiled or loaded for this call.
};

/// Binds a plan to a call whose graph matches the plan's.
[[nodiscard]] BoundPlan bind_match(std::shared_ptr<const Plan> plan, graph::Match match);

/// The work of all its launches.
[[nodiscard]] inline std::int64_t work_of(const BoundPlan& bound) {
  constexpr std::int64_t most_counted = std::int64_t{1} << 44;  // So that sums of these do not overflow.
  std::int64_t work = 0;
  const Program& program = bound.plan->program;
  for (std::size_t index = 0; index < program.launches.size(); index = program.launch_after(index))
    work += std::min(bound.sizes[program.launches[index].work], most_counted);
  return work;
}

/// Appends the computed sizes to the symbols' values.
void compute_sizes(const Program& program, std::vector<std::int64_t>& sizes);
/// The same, where there is room for them already.
void compute_last_sizes(const Program& program, std::span<std::int64_t> sizes);

/// The most bytes of temporaries that live at once.
[[nodiscard]] std::int64_t most_temporary_bytes(const Program& program, const std::vector<std::int64_t>& sizes);

/// How many of a pool's threads a launch uses.
inline int threads_for(std::int64_t tiles, std::int64_t work, int pool_size) {
  constexpr std::int64_t work_per_thread = 80'000;  // For which a fork and a join pay.
  return static_cast<int>(
      std::max<std::int64_t>(std::min({std::int64_t{pool_size}, tiles, work / work_per_thread}), 1));
}

/// Watches a plan run.
class LaunchObserver {
 public:
  virtual void before_launch(const Launch& launch, std::int64_t work, int threads) = 0;
  /// Called on each thread of the launch, with its number.
  virtual void before_share(int thread) = 0;
  virtual void after_share(int thread) = 0;
  /// The launch has left out some of its tiles.
  virtual void after_stopping_early() = 0;

 protected:
  ~LaunchObserver() = default;
};

/// Who runs a plan, and who watches.
struct Runner {
  int threads = 1;
  LaunchObserver* observer = nullptr;
};

class BoundCall;
/// Gives a launch's Call its arrays, which are then still to be finished.
void bind_call(BoundCall& call, const Launch& launch, const std::uint64_t* arguments, const std::int64_t* sizes);

/// Puts a call's arguments into the order of the plan's slots.
void renumber(const BoundPlan& bound, std::vector<std::uint64_t>& arguments);

/// Runs the launches in order.
void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Runner runner);
/// The same, for a plan without temporaries.
void run_launches(const Plan& plan, const std::uint64_t* arguments, const std::int64_t* sizes, Runner runner);

}  // namespace weft::runtime
