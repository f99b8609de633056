#include "runtime/gpu/run.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include <weft/error.hpp>

#include "core/devices/staging.hpp"
#include "core/process/lifetime.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/calls/calls.hpp"
#include "runtime/gpu/modules.hpp"

namespace weft::runtime::gpu {
namespace {

/// One graph takes the host about as long as two launches.
constexpr std::size_t fewest_launches_in_a_graph = 3;
/// Even, since a loop's states take two buffers by turns.
constexpr std::int64_t steps_in_a_graph = 16;

Modules& modules_of(const Plan& plan) { return *static_cast<Modules*>(plan.code.get()); }

/// One call of a plan.
class Run {
 public:
  Run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Gpu& gpu, const RunOptions& options)
      : program_(bound.plan->program),
        kernels_(program_.gpu_code.kernels()),
        sizes_(bound.sizes),
        arguments_(arguments),
        gpu_(gpu),
        current_(gpu),
        options_(options),
        module_(modules_of(*bound.plan).load(program_.gpu_code, gpu)) {}

  // All memory is taken before anything is queued, so that running out of it changes no target.
  void queue() {
    for (const Launch& launch : program_.launches) {
      if (sizes_[launch.tiles] > INT32_MAX)
        throw DeviceError("the expression needs more than the 2^31 - 1 blocks that a GPU can launch");
    }
    add_temporaries();
    if (options_.uses_libraries) add_workspace();
    if (!program_.repeats.empty()) return queue_with_loops(0, kernels_.size(), arguments_.data());
    if (const auto checks = static_cast<std::size_t>(std::ranges::count(kernels_, true, &GpuKernel::reports)))
      return queue_and_check(checks);
    // A Call's body may do what a CUDA graph cannot hold.
    const bool has_call = std::ranges::any_of(program_.launches, [](const Launch& of) { return !of.arrays.empty(); });
    if (options_.observer != nullptr || has_call || kernels_.size() < fewest_launches_in_a_graph)
      return launch_all(gpu_.stream());
    replay(arguments_, [this](Handle stream) { launch_all(stream); });
  }

 private:
  /// `slots` and the sizes decide all that `launch` queues.
  void replay(std::vector<std::uint64_t> slots, const std::function<void(Handle)>& launch) {
    slots.insert(slots.end(), sizes_.begin(), sizes_.end());
    slots.insert(slots.end(), {workspace_, options_.uses_libraries});
    module_.replays().queue(gpu_, std::move(slots), launch);
  }

  /// One takes the place of another that is no longer needed.
  void add_temporaries() {
    if (program_.temporaries.empty()) return;
    std::multimap<std::int64_t, Address> spare;
    const std::size_t first_slot = arguments_.size();
    arguments_.resize(first_slot + program_.temporaries.size());
    for (int index = 0; index < std::ssize(program_.launches); ++index) {
      for (std::size_t i = 0; i < program_.temporaries.size(); ++i) {
        const Temporary& temporary = program_.temporaries[i];
        if (temporary.first_launch != index) continue;
        const auto found = spare.lower_bound(sizes_[temporary.bytes]);
        arguments_[first_slot + i] = found != spare.end()
                                         ? spare.extract(found).mapped()
                                         : buffers_.emplace_back(gpu_, sizes_[temporary.bytes]).address();
      }
      for (std::size_t i = 0; i < program_.temporaries.size(); ++i) {
        const Temporary& temporary = program_.temporaries[i];
        if (temporary.last_launch == index) spare.emplace(sizes_[temporary.bytes], arguments_[first_slot + i]);
      }
    }
  }

  void add_workspace() {
    library_calls_ = module_.library_calls(program_.gpu_code);
    std::size_t bytes = 0;
    for (const auto& call : library_calls_) bytes = std::max(bytes, call != nullptr ? call->workspace_bytes() : 0);
    if (bytes > 0) workspace_ = buffers_.emplace_back(gpu_, bytes).address();
  }

  /// A bad index must throw from its own statement, so the host waits for the last verdict. The kernels that follow are
  /// queued first: they look at the verdicts themselves before they write a target.
  void queue_and_check(std::size_t checks) {
    const Pinned reports(gpu_, checks * sizeof(IndexReport));
    next_report_ = std::bit_cast<Address>(reports.data());
    for (std::size_t index = 0, left = checks; index < kernels_.size(); ++index) {
      launch(index, arguments_.data(), gpu_.stream());
      if (kernels_[index].reports && --left == 0) reports.mark();
    }
    if (options_.are_indices_good) return;
    reports.wait();
    for (std::size_t i = 0; i < checks; ++i) check_report(reports.data() + i * sizeof(IndexReport));
  }

  static void check_report(const std::byte* bytes) {
    IndexReport report{};
    std::memcpy(&report, bytes, sizeof report);
    calls::check_indices({report.is_signed != 0 ? DType::Int64 : DType::UInt64, &report.index, 1}, report.extent,
                         report.axis);
  }

  /// A step would overwrite the verdict of the one before, so here the host waits for each.
  void queue_with_loops(std::size_t first, std::size_t last, const std::uint64_t* words) {
    for (std::size_t index = first; index < last; index = program_.launch_after(index)) {
      if (program_.launches[index].repeat != graph::absent) {
        queue_steps(index, words);
      } else if (kernels_[index].reports) {
        const Pinned report(gpu_, sizeof(IndexReport));
        next_report_ = std::bit_cast<Address>(report.data());
        launch(index, words, gpu_.stream());
        report.mark();
        report.wait();
        check_report(report.data());
      } else {
        launch(index, words, gpu_.stream());
      }
    }
  }

  void queue_steps(std::size_t index, const std::uint64_t* words) {
    const Repeat& repeat = program_.repeats[program_.launches[index].repeat];
    // To the profiler, the whole loop is one launch.
    LaunchObserver* const observer = std::exchange(options_.observer, nullptr);
    if (observer != nullptr) observer->before_launch(program_.launches[index], 0, 1);
    const auto copy = [this](Address to, Address from, std::size_t bytes) { gpu_.copy(to, from, bytes); };
    StepSlots slots(repeat, words, sizes_.data());
    std::vector<std::uint8_t> flags(repeat.has_condition ? slots.bytes_of(repeat.states[0]) : 0);
    slots.copy_in(copy);
    std::int64_t step = has_steps_alike(index) ? replay_steps(index, slots) : 0;
    for (; step < slots.count(); ++step) {
      if (repeat.has_condition) {
        gpu_.download(flags.data(), slots.address_after(repeat.states[0], step), flags.size());
        if (std::ranges::find(flags, 1) == flags.end()) break;
      }
      slots.go_to(step);
      queue_with_loops(index + 1, program_.launch_after(index), slots.data());
    }
    slots.copy_out(step, copy);
    options_.observer = observer;
    if (observer != nullptr) gpu_.synchronize();
  }

  /// Whether a loop's steps are only kernels, which are not told the number of their step.
  [[nodiscard]] bool has_steps_alike(std::size_t index) const {
    const Repeat& repeat = program_.repeats[program_.launches[index].repeat];
    for (std::size_t inner = index + 1; inner < program_.launch_after(index); ++inner) {
      if (!program_.launches[inner].is_plain_nest() || kernels_[inner].reports) return false;
      for (const int word : kernels_[inner].words) {
        if (word == repeat.counters || word == repeat.counters + 1) return false;
      }
    }
    return !repeat.has_condition && repeat.stacks.empty();
  }

  /// Queues such steps in runs that can be one graph, and returns how many steps that made.
  std::int64_t replay_steps(std::size_t index, StepSlots& slots) {
    if (slots.count() <= steps_in_a_graph) return 0;
    const Repeat& repeat = program_.repeats[program_.launches[index].repeat];
    const auto launch_steps = [&](std::int64_t count, std::int64_t first, Handle stream) {
      for (std::int64_t step = first; step < first + count; ++step) {
        slots.go_to(step);
        for (std::size_t inner = index + 1; inner < program_.launch_after(index); ++inner)
          launch(inner, slots.data(), stream);
      }
    };
    launch_steps(1, 0, gpu_.stream());  // Only the first reads the initial states.
    slots.go_to(1);
    std::vector<std::uint64_t> key(slots.data(), slots.data() + repeat.slot_count);
    key[repeat.counters] = key[repeat.counters + 1] = index;  // Which tells the loops of a plan apart.
    std::int64_t step = 1;
    for (; step + steps_in_a_graph <= slots.count(); step += steps_in_a_graph)
      replay(key, [&](Handle stream) { launch_steps(steps_in_a_graph, step, stream); });
    return step;
  }

  void launch_all(Handle stream) {
    for (std::size_t index = 0; index < kernels_.size(); ++index) launch(index, arguments_.data(), stream);
  }

  void launch(std::size_t index, const std::uint64_t* arguments, Handle stream) {
    const Launch& launch = program_.launches[index];
    if (options_.observer != nullptr) options_.observer->before_launch(launch, 0, 1);
    if (!launch.arrays.empty()) return queue_call(launch, arguments, stream);
    const LibraryCall* const call = library_calls_.empty() ? nullptr : library_calls_[index].get();
    if (call == nullptr || !call->queue(arguments, workspace_, stream)) {
      for (std::int64_t round = 0; round < sizes_[launch.rounds]; ++round)
        launch_kernel(index, round, arguments, stream);
    }
    if (options_.observer != nullptr) gpu_.synchronize();
  }

  void queue_call(const Launch& launch, const std::uint64_t* arguments, Handle stream) {
    BoundCall call;
    bind_call(call, launch, arguments, sizes_.data());
    call.finish(sizes_[launch.tiles], [this](std::size_t bytes) {
      return std::bit_cast<void*>(buffers_.emplace_back(gpu_, bytes).address());
    });
    call.queue_on_gpu(sizes_[launch.tiles], stream);
    if (options_.observer != nullptr) gpu_.synchronize();
  }

  void launch_kernel(std::size_t index, std::int64_t round, const std::uint64_t* arguments, Handle stream) {
    struct Words : std::vector<std::uint64_t> {};
    const GpuKernel& kernel = kernels_[index];
    auto& words = per_thread<Words>();
    words.clear();
    for (const int word : kernel.words) {
      words.push_back(word >= 0                        ? arguments[word]
                      : word == GpuKernel::report_word ? next_report_
                      : word == GpuKernel::round_word
                          ? static_cast<std::uint64_t>(round)
                          : static_cast<std::uint64_t>(sizes_[GpuKernel::first_symbol - word]));
    }
    if (kernel.reports) next_report_ += sizeof(IndexReport);
    void* parameters[] = {words.data()};
    const auto blocks = static_cast<unsigned>(sizes_[program_.launches[index].tiles]);
    check(current_->launch(module_.function(index), blocks, 1, 1, static_cast<unsigned>(kernel.threads), 1, 1,
                           static_cast<unsigned>(kernel.shared_bytes), stream, parameters, nullptr),
          "launch a kernel");
  }

  const Program& program_;
  const std::vector<GpuKernel>& kernels_;
  const std::vector<std::int64_t>& sizes_;
  std::vector<std::uint64_t>& arguments_;
  Gpu& gpu_;
  Gpu::Current current_;
  RunOptions options_;
  Module& module_;
  std::list<Buffer> buffers_;
  std::span<const std::unique_ptr<LibraryCall>> library_calls_;
  Address workspace_ = 0, next_report_ = 0;
};

}  // namespace

void prepare(Plan& plan) {
  plan.code_bytes = static_cast<std::int64_t>(plan.program.gpu_code.ptx_bytes());
  plan.code = std::make_shared<Modules>(plan.code_bytes);
}

bool load(const Plan& plan, Gpu& gpu) {
  const bool is_new = modules_of(plan).find(gpu) == nullptr;
  modules_of(plan).load(plan.program.gpu_code, gpu);
  return is_new;
}

void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, Gpu& gpu, const RunOptions& options) {
  renumber(bound, arguments);
  Run(bound, arguments, gpu, options).queue();
}

}  // namespace weft::runtime::gpu
