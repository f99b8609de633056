#include "runtime/plan/plan.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/process/executor.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/plan/launch.hpp"
#include "runtime/plan/scratch.hpp"

namespace weft::runtime {
namespace {

constinit std::atomic<Resource*> scratch_resource = nullptr;

/// This thread's memory for the values of one tile.
class Scratch {
 public:
  std::byte* at_least(std::size_t bytes) {
    if (block_.size() < bytes) block_ = Block(bytes);
    return block_.data();
  }
  /// An unusually large block goes back to the pool.
  void trim() {
    constexpr std::size_t most_kept = std::size_t{4} << 20;
    if (block_.size() > most_kept) block_ = Block();
  }

 private:
  Block block_;
};

/// Work whose shares an observer may watch.
class WatchedWork : public TileWork {
 public:
  void begin(int thread) const override {
    if (observer_ != nullptr) observer_->before_share(thread);
  }
  void end(int thread) const final {
    if (observer_ != nullptr) observer_->after_share(thread);
  }

 protected:
  explicit WatchedWork(LaunchObserver* observer) : observer_(observer) {}
  ~WatchedWork() = default;

 private:
  LaunchObserver* observer_;
};

struct NestWork final : WatchedWork {
  NestWork(NestFunction nest, const std::uint64_t* words, const std::int64_t* values, std::int64_t scratch,
           LaunchObserver* observer)
      : WatchedWork(observer),
        function(nest),
        arguments(words),
        sizes(values),
        scratch_bytes(static_cast<std::size_t>(scratch)) {}

  void begin(int thread) const override {
    ScratchLoan::reserve(scratch_bytes);
    WatchedWork::begin(thread);
  }

  void run(std::int64_t first, std::int64_t last) const override {
    first += skipped;
    last += skipped;
    function(arguments, sizes, ScratchLoan(scratch_bytes).data(), first, last);
  }

  NestFunction function;
  const std::uint64_t* arguments;
  const std::int64_t* sizes;
  std::size_t scratch_bytes;
  std::int64_t skipped = 0;  ///< The tiles before its first.
};

struct CallWork final : WatchedWork {
  CallWork(const BoundCall& bound, LaunchObserver* observer) : WatchedWork(observer), call(bound) {}
  void run(std::int64_t first, std::int64_t last) const override { call.run(first, last); }

  const BoundCall& call;
};

template <class Work>
inline void share_out(const Work& work, const Launch& launch, std::int64_t tiles, std::int64_t amount, Runner runner) {
  const int threads = threads_for(tiles, amount, runner.threads);
  if (runner.observer != nullptr) runner.observer->before_launch(launch, amount, threads);
  if (threads > 1) return run_in_parallel(work, tiles, threads, runner.threads);
  work.begin(0);
  work.run(0, tiles);
  work.end(0);
}

[[gnu::noinline]] void launch_call(const Launch& launch, const std::uint64_t* arguments, const std::int64_t* sizes,
                                   Runner runner) {
  auto& call = per_thread<BoundCall>();
  bind_call(call, launch, arguments, sizes);
  std::vector<Block> unread;
  call.finish(sizes[launch.tiles],
              [&](std::size_t bytes) { return unread.emplace_back(Block::temporary(bytes)).data(); });
  share_out(CallWork(call, runner.observer), launch, sizes[launch.tiles], sizes[launch.work], runner);
}

/// Runs the tiles in rounds that grow fourfold, and looks at the bools between two, when no thread is writing them.
[[gnu::noinline]] void launch_until_settled(NestWork work, const Launch& launch, Runner runner) {
  const auto& [slot, count, value] = launch.early_stop;
  auto* const flags = std::bit_cast<void*>(work.arguments[slot]);
  const auto bytes = static_cast<std::size_t>(work.sizes[count]);
  const std::int64_t tiles = work.sizes[launch.tiles];
  std::memset(flags, value ? 0 : 1, bytes);
  for (int shift = 8; shift >= 0; shift -= 2) {
    const std::int64_t round = (tiles >> shift) - work.skipped;
    if (round == 0) continue;
    share_out(work, launch, round, work.sizes[launch.work] / tiles * round, runner);
    work.skipped += round;
    if (shift > 0 && std::memchr(flags, value ? 1 : 0, bytes) != nullptr) break;
  }
  if (runner.observer != nullptr && work.skipped < tiles) runner.observer->after_stopping_early();
}

inline void launch(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes,
                   Runner runner) {
  const Launch& nest = plan.program.launches[index];
  if (!nest.arrays.empty()) return launch_call(nest, arguments, sizes, runner);
  if (nest.repeat != graph::absent) return run_repeat(plan, index, arguments, sizes, runner);
  const bool is_small = sizes[nest.scratch_bytes] == 0 && runner.observer == nullptr &&
                        threads_for(sizes[nest.tiles], sizes[nest.work], runner.threads) <= 1;
  if (is_small && nest.early_stop.slot == graph::absent)
    return plan.functions[index](arguments, sizes, nullptr, 0, sizes[nest.tiles]);
  const NestWork work(plan.functions[index], arguments, sizes, sizes[nest.scratch_bytes], runner.observer);
  if (nest.early_stop.slot != graph::absent) return launch_until_settled(work, nest, runner);
  share_out(work, nest, sizes[nest.tiles], sizes[nest.work], runner);
}

/// This thread's live temporaries.
struct Temporaries {
  std::vector<Block> blocks;
};

void run_with_temporaries(const Plan& plan, std::vector<std::uint64_t>& arguments, const std::int64_t* sizes,
                          Runner runner) {
  const std::vector<Temporary>& temporaries = plan.program.temporaries;
  std::vector<Block>& blocks = per_thread<Temporaries>().blocks;
  const std::size_t first_slot = arguments.size();
  arguments.resize(first_slot + temporaries.size());
  blocks.resize(temporaries.size());
  try {
    for (int index = 0, next = 0; index < std::ssize(plan.functions); ++index) {
      for (std::size_t i = 0; i < temporaries.size(); ++i) {
        if (temporaries[i].last_launch == index - 1) blocks[i] = Block();
        if (temporaries[i].first_launch != index) continue;
        blocks[i] = Block::temporary(static_cast<std::size_t>(sizes[temporaries[i].bytes]));
        arguments[first_slot + i] = reinterpret_cast<std::uintptr_t>(blocks[i].data());
      }
      if (index < next) continue;
      launch(plan, static_cast<std::size_t>(index), arguments.data(), sizes, runner);
      next = static_cast<int>(plan.program.launch_after(static_cast<std::size_t>(index)));
    }
  } catch (...) {
    blocks.clear();
    throw;
  }
  blocks.clear();
}

std::int64_t compute(const SizeStep& step, const std::int64_t* sizes) {
  if (step.op == SizeStep::Op::Constant) return step.a;
  const std::int64_t a = sizes[step.a];
  const std::int64_t b = sizes[step.b];
  std::int64_t result = 0;
  switch (step.op) {
    case SizeStep::Op::Add: return __builtin_add_overflow(a, b, &result) ? INT64_MAX : result;
    case SizeStep::Op::Multiply: return __builtin_mul_overflow(a, b, &result) ? INT64_MAX : result;
    case SizeStep::Op::Divide: return a / b;
    case SizeStep::Op::Min: return std::min(a, b);
    default: return std::max(a, b);
  }
}

}  // namespace

void set_scratch_resource(Resource* resource) noexcept { scratch_resource = resource; }

ScratchLoan::ScratchLoan(std::size_t bytes) {
  if (bytes == 0) return;
  Resource* const resource = scratch_resource.load(std::memory_order_acquire);
  if (resource != nullptr) own_ = Block(bytes, resource);
  data_ = resource != nullptr ? own_.data() : per_thread<Scratch>().at_least(bytes);
}

ScratchLoan::~ScratchLoan() {
  if (data_ != nullptr) per_thread<Scratch>().trim();
}

void ScratchLoan::reserve(std::size_t bytes) {
  if (bytes != 0) per_thread<Scratch>().at_least(bytes);
}

BoundPlan bind_match(std::shared_ptr<const Plan> plan, graph::Match match) {
  if (match.keeps_slots) match.slots.clear();
  const bool is_generic = !match.symbols.empty();
  compute_sizes(plan->program, match.symbols);
  return {std::move(plan), std::move(match.symbols), is_generic, std::move(match.slots)};
}

void compute_sizes(const Program& program, std::vector<std::int64_t>& sizes) {
  sizes.resize(sizes.size() + program.size_steps.size());
  compute_last_sizes(program, sizes);
}

void compute_last_sizes(const Program& program, std::span<std::int64_t> sizes) {
  std::int64_t* next = sizes.last(program.size_steps.size()).data();
  for (const SizeStep& step : program.size_steps) *next++ = compute(step, sizes.data());
}

std::int64_t most_temporary_bytes(const Program& program, const std::vector<std::int64_t>& sizes) {
  std::int64_t most = 0;
  for (int launch = 0; launch < std::ssize(program.launches); ++launch) {
    std::int64_t live = 0;
    for (const Temporary& temporary : program.temporaries) {
      if (launch < temporary.first_launch || launch > temporary.last_launch) continue;
      if (__builtin_add_overflow(live, sizes[temporary.bytes], &live)) return INT64_MAX;
    }
    most = std::max(most, live);
  }
  return most;
}

void bind_call(BoundCall& call, const Launch& launch, const std::uint64_t* arguments, const std::int64_t* sizes) {
  call.start(launch.callee);
  for (const CallArgument& argument : launch.arrays) {
    const std::uint64_t* const word = &arguments[argument.slot];
    CallArray array{argument.dtype,
                    argument.is_scalar ? const_cast<std::uint64_t*>(word) : std::bit_cast<void*>(*word)};
    for (const SizeId extent : argument.shape) array.shape.push_back(sizes[extent]);
    call.add(array, argument.role);
  }
}

void renumber(const BoundPlan& bound, std::vector<std::uint64_t>& arguments) {
  if (bound.slots.empty()) return;
  const std::ptrdiff_t given = std::ssize(arguments);
  for (const int slot : bound.slots) arguments.push_back(arguments[static_cast<std::size_t>(slot)]);
  arguments.erase(arguments.begin(), arguments.begin() + given);
}

void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Runner runner) {
  renumber(bound, arguments);
  const Plan& plan = *bound.plan;
  if (!plan.program.temporaries.empty()) return run_with_temporaries(plan, arguments, bound.sizes.data(), runner);
  run_launches(plan, arguments.data(), bound.sizes.data(), runner);
}

void run_launches(const Plan& plan, std::size_t first, std::size_t last, const std::uint64_t* arguments,
                  const std::int64_t* sizes, Runner runner) {
  for (std::size_t index = first; index < last; index = plan.program.launch_after(index))
    launch(plan, index, arguments, sizes, runner);
}

void run_launches(const Plan& plan, const std::uint64_t* arguments, const std::int64_t* sizes, Runner runner) {
  run_launches(plan, 0, plan.functions.size(), arguments, sizes, runner);
}

}  // namespace weft::runtime
