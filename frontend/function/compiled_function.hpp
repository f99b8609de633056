#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "frontend/function/trace_cache.hpp"

namespace weft::detail {

/// What a Function points to. A call runs the function's formula where that is known to hold, and otherwise a trace for
/// its own shapes, for which the user's function is called again.
class CompiledFunction {
 public:
  struct Choice {
    std::shared_ptr<const runtime::Trace> trace;
    runtime::Unknowns unknowns;
  };

  CompiledFunction(const Traceable& function, const std::vector<Spec>& specs);

  /// `device` is that of the arguments. Throws ShapeError or TypeError if they do not fit.
  [[nodiscard]] Choice trace_for(std::span<const FunctionArgument> arguments, Device device) const;
  /// What the function builds from the arguments themselves. A group runs that, as it has no use for a trace.
  [[nodiscard]] std::vector<NodeRef> applied_to(std::span<const FunctionArgument> arguments) const;
  /// Throws ShapeError, which says why, unless a formula is known to hold.
  [[nodiscard]] runtime::Trace formula_to_export(std::string_view name) const;

  [[nodiscard]] std::vector<Spec> input_specs() const;
  [[nodiscard]] const std::vector<Spec>& output_specs() const { return output_specs_; }

 private:
  /// What the function built, to tell whether it still does.
  struct Reference {
    explicit Reference(runtime::Sample taken) : sample(std::move(taken)), dependencies(sample) {}

    runtime::Sample sample;
    runtime::Dependencies dependencies;
  };

  friend void retain(const CompiledFunction* function) noexcept;
  friend void release(const CompiledFunction* function) noexcept;

  [[nodiscard]] std::shared_ptr<const runtime::Trace> trace_anew(std::span<const FunctionArgument> arguments,
                                                                 const runtime::Inputs& inputs) const;
  [[nodiscard]] bool has_current_formula() const;
  [[nodiscard]] std::string misfit_with_formula(std::span<const FunctionArgument> arguments) const;
  [[nodiscard]] std::string why_not_callable() const;
  [[nodiscard]] std::shared_ptr<const Reference> reference() const;
  [[nodiscard]] std::shared_ptr<const Reference> checked_reference() const;

  std::vector<Spec> specs_;
  runtime::Interface untied_;  ///< The specs, with an unknown for each extent of -1.
  runtime::Callable function_;
  std::vector<Spec> output_specs_;
  std::shared_ptr<const runtime::Trace> formula_;         ///< Null unless it is known to hold.
  std::shared_ptr<const runtime::FunctionGraph> likely_;  ///< The formula's graph, even if that is not known.
  bool reads_extents_ = false;
  mutable std::shared_ptr<const Reference> reference_;  ///< Needs Lock::Functions.
  mutable runtime::TraceCache traces_;
  mutable std::atomic<std::int64_t> count_ = 1;
};

}  // namespace weft::detail
