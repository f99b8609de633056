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
#include "graph/loops/scopes.hpp"
#include "runtime/aot/fallback.hpp"
#include "runtime/aot/recorder.hpp"
#include "runtime/calls/bound_call.hpp"
#include "runtime/dispatch/heat.hpp"
#include "runtime/dispatch/host_checks.hpp"
#include "runtime/dispatch/loop_results.hpp"
#include "runtime/dispatch/pattern_cache.hpp"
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

/// Compiling takes about 50 microseconds a node, so a larger expression is interpreted.
constexpr std::size_t most_compiled_nodes = 50'000;

struct Recent {
  std::uint64_t serial = 0;
  std::uint64_t hash = 0;
  std::vector<std::uint64_t> signature;
  BoundPlan bound;
  Heat heat{};
  Device device{};
  HostChecks host_checks{};
};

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
    const bool uses_own_plan = settings_.backend == Backend::jit && function.plan != nullptr &&
                               (generic.assumed.narrow_pads.empty() || holds_at(generic, symbols));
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
  struct Set {
    std::array<Recent, 4> entries;
    std::size_t added = 0;  ///< Each new one replaces the oldest.
  };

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
    if (!call_.loop_parts().empty()) check_loop_results(call_.loop_parts(), stores);
    const std::uint64_t hash = hash_of(call_.signature());
    Set& set = sets_[hash % sets_.size()];
    for (Recent& recent : set.entries) {
      if (recent.hash != hash || recent.device != device_ || !std::ranges::equal(recent.signature, call_.signature()))
        continue;
      if (recent.heat.count_call()) specialise(recent, [this] { return call_.to_graph(); }, site);
      const bool is_settled =
          recent.heat.is_settled() && recent.bound.slots.empty() && recent.bound.plan->program.temporaries.empty();
      if (known != nullptr && is_settled && known->shortcut.record(stores[0])) {
        known->recent = &recent;
        known->serial = recent.serial;
      }
      return run_recent(recent, site);
    }
    if (may_use_patterns() && patterns_.find(call_, spare_)) return run_recent(remember(set, hash, spare_), site);
    miss(stores, site, set, hash, role);
  }

  /// A recording needs each call's graph, and so do a GPU's checks.
  [[nodiscard]] bool may_use_patterns() const { return device_.is_cpu() && settings_.record_file.empty(); }

  /// Adds the current call to a set. It swaps `bound` for the oldest entry's, so that their buffers are used again.
  Recent& remember(Set& set, std::uint64_t hash, BoundPlan& bound) {
    Recent& recent = set.entries[set.added++ % set.entries.size()];
    // First, since it alone can fail.
    recent.signature.assign(call_.signature().begin(), call_.signature().end());
    recent.serial = new_serial();
    recent.hash = hash;
    recent.device = device_;
    std::swap(recent.bound, bound);
    recent.heat.reset(recent.bound, call_.node_count(), settings_, generic_work_);
    if (meter_ != nullptr && !recent.bound.is_new) meter_->count_as_lookup();
    return recent;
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
    patterns_.clear();
    spare_ = {};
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
    if (!is_known) {
      const bool is_huge = generic.nodes.size() > most_compiled_nodes && device_.is_cpu();
      BoundPlan bound = is_huge ? BoundPlan() : plan_of(instantiate(generic, symbols), false, site);
      recent = {0, 0, std::move(signature), std::move(bound), {}, device_};
      recent.heat.reset(recent.bound, generic.nodes.size(), settings_, generic_work_);
    } else if (recent.heat.count_call()) {
      specialise(recent, [&] { return instantiate(generic, symbols); }, site);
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

  /// Takes a specialised plan if there is one by now, and otherwise asks for it, once.
  [[gnu::noinline]] void specialise(Recent& recent, const std::function<graph::Graph()>& make_graph,
                                    detail::Site site) try {
    const bool has_requested = recent.heat.has_requested();
    recent.heat.settle();
    graph::Graph graph = make_graph();
    if (BoundPlan bound = plan_of(graph, true, site); bound.plan != nullptr) {
      recent.bound = std::move(bound);
      recent.serial = new_serial();
    }
    if (recent.bound.is_generic && !has_requested)
      recent.heat.wait_for(request_plan(std::move(graph), settings_here(), site));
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
    if (has_loops(graph)) return Effort::Usual;  // The values within a step cannot be stored.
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
    if (bound.is_generic && may_use_patterns()) patterns_.add(call_, bound);
    HostChecks host_checks = device_.is_cpu() ? HostChecks() : HostChecks(graph);
    Recent& recent = remember(set, hash, bound);
    recent.host_checks = std::move(host_checks);
    run_recent(recent, site);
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
  PatternCache patterns_;
  BoundPlan spare_;
  Heat::Totals generic_work_{};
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
