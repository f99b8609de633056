#include "runtime/dispatch/dispatch.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <optional>
#include <utility>

#include <weft/error.hpp>

#include "core/process/float_mode.hpp"
#include "core/process/lifetime.hpp"
#include "graph/generalize.hpp"
#include "runtime/aot/fallback.hpp"
#include "runtime/aot/recorder.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/dispatch/host_checks.hpp"
#include "runtime/dispatch/piecewise.hpp"
#include "runtime/dispatch/plan_cache.hpp"
#include "runtime/dispatch/shortcut.hpp"
#include "runtime/dispatch/transfer.hpp"
#include "runtime/dispatch/variants.hpp"
#include "runtime/gpu/run.hpp"
#include "runtime/interpreter/interpreter.hpp"
#include "runtime/plan/callers.hpp"
#include "runtime/profile/meter.hpp"

namespace weft::runtime {
namespace {

/// A generic plan is specialised once it has done about the work of a compile, over more than a few calls.
constexpr std::int64_t hot_work = 50'000'000;
constexpr std::int64_t nodes_per_hot_work = 8;  ///< A larger expression takes longer to compile.
constexpr std::int64_t work_of_a_call = 25'000;
constexpr std::int64_t fewest_hot_calls = 4;

/// Compiling takes about 50 microseconds a node, so a larger expression is interpreted.
constexpr std::size_t most_compiled_nodes = 50'000;

struct Recent {
  std::uint64_t serial = 0;
  std::uint64_t hash = 0;
  std::vector<std::uint64_t> signature;
  BoundPlan bound;
  std::int64_t calls_until_hot = 0;  ///< Negative if there is nothing to gain.
  Device device{};
  HostChecks host_checks{};
};

std::uint64_t hash_of(std::span<const std::uint64_t> signature) {
  // A sum of products, which the CPU can overlap. A chain of `mix` would make each word wait for the one before.
  std::uint64_t sum = 0;
  std::uint64_t factor = 0x9E3779B97F4A7C15ULL;
  for (const std::uint64_t word : signature) {
    sum += word * factor;
    factor += 0xD6E8FEB86659FD92ULL;
  }
  return mix(sum >> 29, sum);
}

std::int64_t calls_until_hot(const BoundPlan& bound, std::size_t nodes, const Settings& settings) {
  if (!bound.is_generic || settings.specialization != Specialization::automatic) return -1;
  const std::int64_t compile_work =
      hot_work * std::max<std::int64_t>(static_cast<std::int64_t>(nodes) / nodes_per_hot_work, 1);
  std::int64_t work = work_of_a_call;
  for (const Launch& launch : bound.plan->program.launches) work += std::min(bound.sizes[launch.work], compile_work);
  return std::max(fewest_hot_calls, compile_work / work);
}

/// Assignment has seen to it that the targets are in one place, empty ones aside.
Device device_of(std::span<const Store> stores) {
  for (const Store& store : stores) {
    if (const Device device = record_of(*store.target).device; !device.is_cpu()) return device;
  }
  return Device::cpu();
}

/// The thread's caches and temporaries are in use by the evaluation that made the Call.
void interpret_in_call(const graph::Graph& graph, std::span<const std::uint64_t> arguments, Device device) {
  if (!device.is_cpu()) throw DeviceError("the body of a Call, or a vectorized function, cannot evaluate on a GPU");
  if (!graph.results.empty()) interpret(graph, arguments, current_settings().target.has_fma());
}

[[gnu::noinline]] void interpret_in_call(std::span<const Store> stores) {
  FlatCall call;
  call.flatten(stores);
  interpret_in_call(call.to_graph(), call.arguments(), device_of(stores));
}

/// One thread's settings, and its recent calls with their plans.
class Dispatcher {
 public:
  void dispatch(std::span<const Store> stores, detail::Site site) {
    const StandardFloatMode mode;
    const Caller::Busy busy(caller_, epoch_);
    begin();
    device_ = device_of(stores);
    if (stores.size() > 1 || stores[0].source->formula == nullptr || !device_.is_cpu())
      return flatten_and_run(stores, site, nullptr);
    Known& known = known_[Shortcut::hash_of(stores[0]) % known_.size()];
    Shortcut::Arguments arguments;
    if (known.shortcut.match(stores[0], arguments) && known.recent->serial == known.serial &&
        (meter_ == nullptr || meter_->knows(known.serial, site))) {
      const BoundPlan& bound = known.recent->bound;
      touch(*bound.plan);
      run_launches(*bound.plan, arguments.data(), bound.sizes.data(), runner_);
      if (meter_ != nullptr) meter_->finish();
      return;
    }
    flatten_and_run(stores, site, &known);
  }

  void dispatch(const FunctionGraph& function, std::vector<std::int64_t> symbols, std::vector<std::uint64_t> arguments,
                detail::Site site, Device device) {
    const StandardFloatMode mode;
    const Caller::Busy busy(caller_, epoch_);
    begin();
    device_ = device;
    const graph::Graph& generic = function.graph;
    if (!device.is_cpu()) return run_function_on_gpu(generic, function.serial, symbols, arguments, site);
    const bool uses_own_plan = settings_.backend == Backend::jit && function.plan != nullptr;
    BoundPlan own{uses_own_plan ? function.plan : nullptr, {}, generic.symbol_count > 0};
    const BoundPlan& bound = uses_own_plan ? own : plan_of_function(generic, function.serial, symbols, site);
    const bool is_plain = bound.plan != nullptr && meter_ == nullptr && settings_.record_file.empty();
    const graph::Graph exact = is_plain ? graph::Graph() : instantiate(generic, symbols);
    if (uses_own_plan) {
      record(exact, settings_, false, site);
      own.sizes = std::move(symbols);
      compute_sizes(own.plan->program, own.sizes);
    }
    if (bound.plan == nullptr && !function.has_empty_shape) report_fallback(exact, settings_, site);
    if (meter_ != nullptr) meter_->describe(0, site, nullptr, exact, arguments, bound, device, profile::now());
    run_or_interpret(bound, exact, arguments);
  }

 private:
  using Set = std::array<Recent, 4>;  ///< Newest first.

  /// Whether a call is the user's, or one of the small ones that stand in for it. See Piecewise.
  enum class Role : std::uint8_t { Whole, Part };

  /// A shortcut to a recent call, for as long as that entry holds the same one.
  struct Known {
    Shortcut shortcut;
    const Recent* recent = nullptr;
    std::uint64_t serial = 0;
  };

  [[gnu::noinline]] void flatten_and_run(std::span<const Store> stores, detail::Site site, Known* known,
                                         Role role = Role::Whole) {
    role == Role::Whole ? call_.flatten(stores) : call_.flatten_unshared(stores);
    const std::uint64_t hash = hash_of(call_.signature());
    Set& set = sets_[hash % sets_.size()];
    for (Recent& recent : set) {
      if (recent.hash != hash || recent.device != device_ || !std::ranges::equal(recent.signature, call_.signature()))
        continue;
      if (--recent.calls_until_hot == 0) specialise(recent, site);
      const bool is_settled =
          recent.calls_until_hot < 0 && recent.bound.slots.empty() && recent.bound.plan->program.temporaries.empty();
      if (known != nullptr && is_settled && known->shortcut.record(stores[0])) {
        known->recent = &recent;
        known->serial = recent.serial;
      }
      return run_recent(recent, site);
    }
    miss(stores, site, set, hash, role);
  }

  void begin() {
    if (epoch_ != epoch.load(std::memory_order_acquire)) [[unlikely]] {
      start_afresh();
    }
    if (meter_ != nullptr) meter_->start();
  }

  [[gnu::noinline]] void start_afresh() {
    const std::uint64_t now = epoch.load(std::memory_order_acquire);
    settings_ = current_settings();
    runner_ = {settings_.threads};
    meter_.reset();  // Its logs are then free to be taken again.
    meter_ = profile::Meter::for_this_thread(settings_);
    runner_.observer = meter_.get();
    if (std::exchange(epoch_, now) == 0) return;
    sets_.fill({});
    functions_.fill({});
  }

  [[nodiscard]] Settings settings_here() const {
    Settings settings = settings_;
    if (!device_.is_cpu()) settings.target = gpu::Gpu::of(device_).target(settings.gpu);
    return settings;
  }

  /// A function without a plan of its own gets plans as an expression does, by the shapes that it meets.
  const BoundPlan& plan_of_function(const graph::Graph& generic, std::uint64_t serial,
                                    const std::vector<std::int64_t>& symbols, detail::Site site) {
    std::vector<std::uint64_t> signature(symbols.begin(), symbols.end());
    signature.push_back(serial);
    Recent& recent = functions_[hash_of(signature) % functions_.size()];
    const bool is_known = recent.device == device_ && recent.signature == signature;
    if (!is_known || --recent.calls_until_hot == 0) {
      const bool is_huge = generic.nodes.size() > most_compiled_nodes && device_.is_cpu();
      BoundPlan bound = is_huge ? BoundPlan() : plan_of(instantiate(generic, symbols), is_known, site);
      const std::int64_t calls = is_known ? -1 : calls_until_hot(bound, generic.nodes.size(), settings_);
      recent = {0, 0, std::move(signature), std::move(bound), calls, device_};
    }
    if (recent.bound.plan != nullptr) touch(*recent.bound.plan);
    return recent.bound;
  }

  void run_function_on_gpu(const graph::Graph& generic, std::uint64_t serial, const std::vector<std::int64_t>& symbols,
                           std::vector<std::uint64_t>& arguments, detail::Site site) {
    const BoundPlan& bound = plan_of_function(generic, serial, symbols, site);
    if (bound.plan == nullptr) throw_no_gpu_kernel(settings_here(), site);
    if (meter_ != nullptr)
      meter_->describe(0, site, nullptr, instantiate(generic, symbols), arguments, bound, device_, profile::now());
    gpu::run(bound, arguments, gpu::Gpu::of(device_), {runner_.observer, settings_.gpu.libraries});
    if (meter_ != nullptr) meter_->finish();
  }

  [[gnu::noinline]] void run_call_on_gpu(const Recent& recent) {
    const gpu::RunOptions options{runner_.observer, settings_.gpu.libraries, recent.host_checks.clears(call_)};
    std::vector<NodeRef> literals;
    for (const auto& [node, slot] : call_.operands()) {
      if (record_of(*node).is_literal)
        call_.arguments()[slot] = address_of(*literals.emplace_back(mirrored(device_, *node)));
    }
    gpu::run(recent.bound, call_.arguments(), gpu::Gpu::of(device_), options);
  }

  void run_or_interpret(const BoundPlan& bound, const graph::Graph& graph, std::vector<std::uint64_t>& arguments) {
    if (bound.plan != nullptr) {
      run(bound, arguments, runner_);
    } else {
      interpret(graph, arguments, settings_.target.has_fma());
    }
    if (meter_ != nullptr) meter_->finish();
  }

  void describe(std::uint64_t serial, detail::Site site, const BoundPlan& bound) {
    const std::int64_t since = profile::now();
    meter_->describe(serial, site, &call_, call_.to_graph(), call_.arguments(), bound, device_, since);
  }

  void run_recent(const Recent& recent, detail::Site site) {
    if (meter_ != nullptr && !meter_->knows(recent.serial, site)) describe(recent.serial, site, recent.bound);
    touch(*recent.bound.plan);
    if (device_.is_cpu()) {
      run(recent.bound, call_.arguments(), runner_);
    } else {
      run_call_on_gpu(recent);
    }
    if (meter_ != nullptr) meter_->finish();
  }

  BoundPlan plan_of(const graph::Graph& graph, bool is_hot, detail::Site site, const ChooseEffort& choose_effort = {}) {
    record(graph, settings_, is_hot, site);
    if (settings_.backend != Backend::jit) return {};
    const std::int64_t since = meter_ != nullptr ? profile::now() : 0;
    BoundPlan bound = find_plan(graph, settings_here(), is_hot, site, choose_effort);
    if (bound.plan != nullptr && !device_.is_cpu()) bound.is_new |= gpu::load(*bound.plan, gpu::Gpu::of(device_));
    if (meter_ != nullptr && bound.is_new) meter_->count_as_build(since);
    return bound;
  }

  void specialise(Recent& recent, detail::Site site) try {
    BoundPlan bound = plan_of(call_.to_graph(), true, site);
    if (bound.plan == nullptr) return;
    recent.bound = std::move(bound);
    recent.serial = new_serial();
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the generic plan still serves.
  }

  /// Computes into new memory, and then copies.
  void run_apart(std::span<const Store> stores, detail::Site site) {
    std::vector<NodeRef> buffers;
    std::vector<Store> apart;
    for (const Store& store : stores) {
      apart.push_back(
          {store.source, buffers.emplace_back(allocate_on(device_, store.target->dtype, *store.target->layout)).get()});
    }
    flatten_and_run(apart, site, nullptr);
    for (std::size_t i = 0; i < stores.size(); ++i) copy_in_order(*buffers[i], *stores[i].target, site);
  }

  /// Sets `instead` if the call is not to be compiled.
  Effort choose_effort(std::span<const Store> stores, const graph::Graph& graph, detail::Site site,
                       std::uint64_t family, std::optional<Piecewise>& instead) const {
    // A recording must hold the graphs that a precompiled program will look for.
    if (!settings_.record_file.empty()) return Effort::Usual;
    Piecewise parts(stores, std::ranges::any_of(graph.results, [](const auto& of) { return !of.aliases.empty(); }));
    const std::uint64_t line = mix(mix(parts.outline(), site.line()), std::hash<std::string_view>()(site.file_name()));
    const Effort effort = effort_for_variant(line, family, cost_of_piecewise(graph.nodes.size(), parts.stored_bytes()));
    if (effort != Effort::None) return effort;
    if (!parts.is_useful()) return Effort::Generic;
    instead = std::move(parts);
    return Effort::None;
  }

  void run_piecewise(const Piecewise& parts, detail::Site site) {
    parts.run(device_, [&](std::span<const Store> part) {
      flatten_and_run(part, site, nullptr, Role::Part);
      if (meter_ != nullptr) meter_->start();
    });
  }

  void miss(std::span<const Store> stores, detail::Site site, Set& set, std::uint64_t hash, Role role) {
    const graph::Graph graph = call_.to_graph();
    if (graph.results.empty()) return;
    const bool is_huge = call_.node_count() > most_compiled_nodes;
    std::optional<Piecewise> parts;
    const auto effort = [&](std::uint64_t family) {
      return role == Role::Part ? Effort::Generic : choose_effort(stores, graph, site, family, parts);
    };
    BoundPlan bound = is_huge ? BoundPlan() : plan_of(graph, false, site, std::cref(effort));
    if (bound.plan == nullptr && parts) return run_piecewise(*parts, site);
    if (bound.lacks_overlap) return run_apart(stores, site);
    if (bound.plan == nullptr && !device_.is_cpu()) throw_no_gpu_kernel(settings_here(), site);
    if (bound.plan == nullptr) {
      // An empty extent leaves another graph, which no recording can be expected to hold.
      if (!call_.has_empty_shape()) report_fallback(graph, settings_, site);
      if (meter_ != nullptr) describe(0, site, bound);
      run_or_interpret(bound, graph, call_.arguments());
      if (is_huge) call_ = FlatCall();  // Gives its buffers back.
      return;
    }
    const std::int64_t calls = calls_until_hot(bound, call_.node_count(), settings_);
    HostChecks host_checks = device_.is_cpu() ? HostChecks() : HostChecks(graph);
    // Copied first: a failure after the shift would leave a shortcut to an entry that has no plan.
    std::vector<std::uint64_t> signature(call_.signature().begin(), call_.signature().end());
    std::shift_right(set.begin(), set.end(), 1);
    set[0] = {new_serial(), hash, std::move(signature), std::move(bound), calls, device_, std::move(host_checks)};
    if (meter_ != nullptr && !set[0].bound.is_new) meter_->count_as_lookup();
    run_recent(set[0], site);
  }

  std::uint64_t epoch_ = 0;
  Caller caller_;
  std::unique_ptr<profile::Meter> meter_;  ///< Null unless a profiler is running.
  Runner runner_;
  Device device_;  ///< Of the current call.
  Settings settings_;
  FlatCall call_;
  std::array<Set, 128> sets_;
  std::array<Known, 128> known_;
  std::array<Recent, 61> functions_;  ///< Calls of compiled functions that have no plan of their own.
};

}  // namespace

void dispatch(std::span<const Store> stores, detail::Site site) {
  if (is_in_a_call) [[unlikely]] {
    return interpret_in_call(stores);
  }
  per_thread<Dispatcher>().dispatch(stores, site);
}

void dispatch(const FunctionGraph& function, std::vector<std::int64_t> symbols, std::vector<std::uint64_t> arguments,
              detail::Site site, Device device) {
  if (is_in_a_call) return interpret_in_call(instantiate(function.graph, symbols), arguments, device);
  per_thread<Dispatcher>().dispatch(function, std::move(symbols), std::move(arguments), site, device);
}

void prepare_to_dispatch() { per_thread<Dispatcher>(); }

}  // namespace weft::runtime
