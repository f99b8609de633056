#include "runtime/plan/repeat.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/plan/launch.hpp"
#include "runtime/plan/time_tiles.hpp"

namespace weft::runtime {
namespace {

void copy_on_host(std::uint64_t to, std::uint64_t from, std::size_t bytes) {
  std::memcpy(std::bit_cast<void*>(to), std::bit_cast<const void*>(from), bytes);
}

/// Returns how many steps it ran.
std::int64_t run_steps(const Repeat& repeat, StepSlots& slots, const auto& run_step) {
  for (std::int64_t step = 0; step < slots.count(); ++step) {
    if (repeat.has_condition) {
      const auto* const flags = std::bit_cast<const void*>(slots.address_after(repeat.states[0], step));
      if (std::memchr(flags, 1, slots.bytes_of(repeat.states[0])) == nullptr) return step;
    }
    slots.go_to(step);
    run_step();
  }
  return slots.count();
}

}  // namespace

StepSlots::StepSlots(const Repeat& repeat, const std::uint64_t* outer, const std::int64_t* sizes)
    : repeat_(repeat),
      outer_(outer),
      sizes_(sizes),
      count_(sizes[repeat.count]),
      memory_(buffer_.data(), buffer_.size(), std::pmr::new_delete_resource()),
      words_(static_cast<std::size_t>(repeat.slot_count), &memory_) {
  std::copy_n(outer, repeat.counters, words_.begin());
  for (const auto& [slot, source] : repeat.fixed) words_[slot] = outer[source];
}

void run_repeat(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes,
                Runner runner) {
  const Launch& loop = plan.program.launches[index];
  const Repeat& repeat = plan.program.repeats[loop.repeat];
  if (!repeat.axes.empty()) return run_in_time_tiles(plan, index, arguments, sizes, runner);

  const std::span body = std::span(plan.program.launches).subspan(index + 1, repeat.launch_count);
  int threads = 1;
  bool has_only_nests = true;
  std::int64_t scratch_bytes = 0;
  for (const Launch& launch : body) {
    threads = std::max(threads, threads_for(sizes[launch.tiles], sizes[launch.work], runner.threads));
    has_only_nests = has_only_nests && launch.is_plain_nest();
    scratch_bytes = std::max(scratch_bytes, sizes[launch.scratch_bytes]);
  }
  // To the profiler, the whole loop is one launch.
  if (runner.observer != nullptr) runner.observer->before_launch(loop, 0, threads);

  StepSlots slots(repeat, arguments, sizes);
  slots.copy_in(copy_on_host);
  if (threads > 1 || !has_only_nests) {
    const auto run_step = [&] {
      run_launches(plan, index + 1, index + 1 + body.size(), slots.data(), sizes, {runner.threads});
    };
    return slots.copy_out(run_steps(repeat, slots, run_step), copy_on_host);
  }
  const ScratchLoan scratch(static_cast<std::size_t>(scratch_bytes));
  const auto call_nests = [&, functions = &plan.functions[index + 1]] {
    for (std::size_t i = 0; i < body.size(); ++i)
      functions[i](slots.data(), sizes, scratch.data(), 0, sizes[body[i].tiles]);
  };
  slots.copy_out(run_steps(repeat, slots, call_nests), copy_on_host);
}

}  // namespace weft::runtime
