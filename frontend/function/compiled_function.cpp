#include "frontend/function/compiled_function.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "frontend/expression/call.hpp"
#include "frontend/function/obstacle.hpp"
#include "runtime/dispatch/plan_cache.hpp"

namespace weft::detail {
namespace {

using runtime::Referents;
using runtime::Sample;
using runtime::Trace;

constexpr std::string_view caller = "Function";
constexpr std::size_t most_open_extents = 16;
constexpr std::string_view ask_for_lasting =
    "the function refers to something that may not live as long as the Function; if it does, write "
    "compile(lasting(function), specs...), and otherwise capture it by value";

runtime::Interface untied(const std::vector<Spec>& specs) {
  std::size_t open_count = 0;
  for (const Spec& spec : specs) open_count += static_cast<std::size_t>(std::ranges::count(spec.shape(), -1));
  if (open_count > most_open_extents) {
    throw ShapeError(
        fmt::format("compile: the specs have {} extents of -1, and the limit is {}", open_count, most_open_extents));
  }
  std::vector<std::size_t> unknowns(open_count);
  std::iota(unknowns.begin(), unknowns.end(), 0);
  runtime::Interface interface;
  interface.least.resize(open_count);
  interface.inputs = runtime::parameters_of(specs, unknowns);
  return interface;
}

std::vector<Spec> specs_of(const std::vector<runtime::Parameter>& parameters) {
  std::vector<Spec> specs;
  specs.reserve(parameters.size());
  for (const runtime::Parameter& parameter : parameters) specs.push_back(parameter.spec());
  return specs;
}

/// The outputs of a function that has no formula, with -1 for each extent that changes as the open ones grow.
std::vector<Spec> sampled_outputs(const runtime::Callable& function, const std::vector<Spec>& specs,
                                  const Sample& first) {
  std::vector<Spec> outputs = first.outputs;
  runtime::Inputs larger = first.inputs;
  for (std::int64_t& extent : larger.open) extent = 3 * std::max<std::int64_t>(extent, 1);
  const std::optional<Sample> other = try_to_sample(function, specs, larger);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Shape shape = outputs[i].shape();
    const bool has_partner = other && other->outputs[i].ndim() == outputs[i].ndim();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (!has_partner || shape[axis] <= 1 || shape[axis] != other->outputs[i].shape()[axis]) shape[axis] = -1;
    }
    outputs[i] = Spec(outputs[i].dtype(), shape);
  }
  return outputs;
}

/// The bytes of the tensors that a sample has and an earlier one has not, such as those of `zeros_like(x)`.
std::int64_t bytes_made_for(const Sample& sample, const Sample& earlier) {
  const auto owner = [](const NodeRef& node) { return runtime::owner_of(*node); };
  std::int64_t bytes = 0;
  for (const NodeRef& node : sample.captured) {
    if (owner(node) != nullptr && std::ranges::count(earlier.captured, owner(node), owner) == 0)
      bytes += owner(node)->layout->size * size_of(node->dtype);
  }
  return bytes;
}

/// A C function has no other plan for an axis that is shorter than its pad.
Trace for_every_shape(Trace trace) {
  graph::Graph graph = trace.code->graph;
  graph.assumed.narrow_pads.clear();
  trace.code = std::make_shared<const runtime::FunctionGraph>(runtime::FunctionGraph{std::move(graph), nullptr});
  return trace;
}

void require_count(const std::vector<Spec>& specs, std::span<const FunctionArgument> arguments) {
  if (arguments.size() != specs.size())
    throw TypeError(fmt::format("{}: it takes {} inputs, and got {}", caller, specs.size(), arguments.size()));
}

runtime::Unknowns unknowns_of(const runtime::Interface& interface, std::span<const FunctionArgument> arguments) {
  runtime::Unknowns unknowns(interface.least.size(), -1);
  for (std::size_t i = 0; const auto& [node, site] : arguments)
    interface.bind(caller, i++, node->dtype, node->layout->shape, unknowns);
  return unknowns;
}

}  // namespace

void retain(const CompiledFunction* function) noexcept { function->count_.fetch_add(1, std::memory_order_relaxed); }

void release(const CompiledFunction* function) noexcept {
  if (function->count_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete function;
}

CompiledFunction::CompiledFunction(const Traceable& function, const std::vector<Spec>& specs)
    : specs_(specs),
      untied_(untied(specs)),
      function_(function),
      reference_(std::make_shared<const Reference>(take_first_sample(function_, specs))) {
  const runtime::Settings settings = runtime::current_settings();
  const Sample& first = reference_->sample;
  if (!are_alike(first, take_sample(function_, specs, first.inputs))) {
    throw ShapeError(
        "compile: the function built two different expressions for the same shapes. It is called many times, so it "
        "must have no side effects, such as a draw from an outside Generator: pass the draw in");
  }
  function_.find_referents(first.observed.handles);
  auto [formula, reads_extents] = find_formula(function_, specs, first);
  reads_extents_ = reads_extents;
  if (!formula) {
    output_specs_ = sampled_outputs(function_, specs, first);
    return;
  }
  // Earlier versions took such a function and never called it again, so its caller may let the referents die.
  if (reads_extents && !formula->stretches_captures && function_.referents() == Referents::Unknown) {
    throw Error(fmt::format("compile: a function that reads an extent of -1 is called again for each new shape, but {}",
                            ask_for_lasting));
  }
  output_specs_ = specs_of(formula->interface.outputs);
  const bool needs_plan = settings.backend == Backend::jit && !formula->graph.results.empty();
  std::shared_ptr<const runtime::Plan> plan = needs_plan ? plan_for(formula->graph, settings, Site()) : nullptr;
  Trace trace = trace_of(std::move(*formula), std::move(plan));
  likely_ = trace.code;
  if (!reads_extents) formula_ = std::make_shared<const Trace>(std::move(trace));
}

// A function whose own referents have died, as the locals of a factory do, has no direct call to differ from, and its
// formula goes on with their storage. Any other tensor that was destroyed may have had another put in its place.
bool CompiledFunction::has_current_formula() const {
  if (formula_ == nullptr) return false;
  const runtime::Dependencies& dependencies = formula_->dependencies;
  if (dependencies.is_any_replaced() || dependencies.is_any_rewritten()) return false;
  return !dependencies.is_any_destroyed() || (function_.referents() == Referents::Ended && !function_.is_lasting());
}

CompiledFunction::Choice CompiledFunction::trace_for(std::span<const FunctionArgument> arguments, Device device) const {
  require_count(specs_, arguments);
  if (has_current_formula()) {
    const runtime::Interface& interface = formula_->interface;
    runtime::Unknowns unknowns(interface.least.size(), -1);
    bool fits = true;
    for (std::size_t i = 0; const auto& [node, site] : arguments)
      fits = fits && interface.fits(i++, node->dtype, node->layout->shape, unknowns);
    if (fits && !interface.out_of_range(unknowns)) return {formula_, std::move(unknowns)};
  }
  const runtime::Inputs inputs{unknowns_of(untied_, arguments), device};
  std::shared_ptr<const Trace> known = traces_.find(inputs);
  return {known != nullptr ? std::move(known) : trace_anew(arguments, inputs), {}};
}

std::shared_ptr<const Trace> CompiledFunction::trace_anew(std::span<const FunctionArgument> arguments,
                                                          const runtime::Inputs& inputs) const {
  const std::string misfit = misfit_with_formula(arguments);
  if (const std::string reason = why_not_callable(); !reason.empty()) {
    if (!misfit.empty()) throw ShapeError(fmt::format("{}. Other shapes need a new trace, but {}", misfit, reason));
    const bool is_changed = formula_ != nullptr || !reference()->dependencies.are_unchanged();
    throw Error(fmt::format(
        "{}: {} needs a new trace, but {}", caller,
        is_changed ? "a captured tensor was replaced or destroyed, or changed after it was read at once, which"
                   : "this call",
        reason));
  }
  const std::shared_ptr<const Reference> checked = checked_reference();
  Sample sample;
  try {
    sample = take_sample(function_, specs_, inputs);
  } catch (const Error& error) {
    if (misfit.empty()) throw;
    throw ShapeError(fmt::format("{}: {}", misfit, error.what()));
  }
  auto trace = std::make_shared<const Trace>(trace_of(sample, likely_));
  // What a vectorized function captures cannot be compared, so such a trace could go out of date unseen.
  if (std::ranges::none_of(sample.captured, [](const NodeRef& node) { return holds_captures(*node); }))
    traces_.add(inputs, trace, checked != nullptr ? bytes_made_for(sample, checked->sample) : 0);
  if (checked == nullptr) {
    auto renewed = std::make_shared<const Reference>(std::move(sample));
    const auto held = lock(runtime::Lock::Functions);
    reference_.swap(renewed);
  }
  return trace;
}

std::vector<NodeRef> CompiledFunction::applied_to(std::span<const FunctionArgument> arguments) const {
  require_count(specs_, arguments);
  static_cast<void>(unknowns_of(untied_, arguments));
  if (const std::string reason = why_not_callable(); !reason.empty())
    throw Error(fmt::format("{}: a call on a group needs a new trace, but {}", caller, reason));
  static_cast<void>(checked_reference());
  std::vector<NodeRef> nodes;
  for (const FunctionArgument& argument : arguments) nodes.push_back(argument.node);
  return function_(nodes.data());
}

/// Empty if the arguments fit the formula, or there is none that is up to date.
std::string CompiledFunction::misfit_with_formula(std::span<const FunctionArgument> arguments) const try {
  if (has_current_formula()) formula_->interface.check_range(caller, unknowns_of(formula_->interface, arguments));
  return {};
} catch (const ShapeError& error) {
  return error.what();
}

/// Empty if the function may be called again. With a formula, most calls do without it, so nothing would show the user
/// that its referents have died until a rare call read them.
std::string CompiledFunction::why_not_callable() const {
  const Referents referents = function_.referents();
  if (referents == Referents::Ended)
    return "the function refers to a tensor that has been destroyed; capture it by value, and move the function into "
           "compile";
  const bool is_doubtful = formula_ != nullptr || reference()->dependencies.is_any_destroyed();
  return std::string(referents == Referents::Unknown && is_doubtful ? ask_for_lasting : "");
}

std::shared_ptr<const CompiledFunction::Reference> CompiledFunction::reference() const {
  const auto held = lock(runtime::Lock::Functions);
  return reference_;
}

/// Throws if the function has changed its mind, as new shapes would then disagree with those traced before. Null if a
/// tensor has changed, which is reason enough.
std::shared_ptr<const CompiledFunction::Reference> CompiledFunction::checked_reference() const {
  std::shared_ptr<const Reference> known = reference();
  if (!known->dependencies.are_unchanged()) return nullptr;
  if (are_alike(known->sample, take_sample(function_, specs_, known->sample.inputs))) return known;
  throw Error(fmt::format(
      "{}: this call needs a new trace, but a number that the function uses has changed since compile; capture it by "
      "value to keep the old number, or pass it as an input of shape {{}} to use the new one",
      caller));
}

Trace CompiledFunction::formula_to_export(std::string_view name) const {
  if (has_current_formula()) return for_every_shape(*formula_);
  std::string obstacle =
      "it reads an extent that is not known, as x.shape(0), x.size(), zeros_like(x) and a Call's shape rule do";
  if (!reads_extents_) {
    if (const std::string reason = why_not_callable(); !reason.empty())
      throw Error(fmt::format("Library::write: {} needs a new trace, but {}", name, reason));
    auto [formula, reads_extents] = find_formula(function_, specs_, take_first_sample(function_, specs_));
    if (formula && !reads_extents) return for_every_shape(trace_of(std::move(*formula)));
    if (!reads_extents) obstacle = obstacle_in(function_, specs_, untied_.least.size());
  }
  throw ShapeError(fmt::format(
      "Library::write: {} is not one formula for all its shapes: {}. Give that extent in the spec", name, obstacle));
}

std::vector<Spec> CompiledFunction::input_specs() const { return specs_of(untied_.inputs); }

}  // namespace weft::detail
