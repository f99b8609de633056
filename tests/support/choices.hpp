#pragma once

// Runs weft under choices of the test's own, in place of the scheduler's rules.

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "codegen/describe/outline.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lower.hpp"
#include "jit/session.hpp"
#include "runtime/dispatch/background.hpp"
#include "runtime/dispatch/plan_cache.hpp"
#include "runtime/plan/compiler.hpp"

namespace weft::testing {

/// While it lives, every evaluation on the CPU and every `explain` is planned under its choices.
class ForcedChoices final : runtime::Compiler {
 public:
  using Lower = std::function<codegen::LoopPlan(const graph::Graph&, const runtime::Target&)>;

  explicit ForcedChoices(Lower lower) : lower_(std::move(lower)) { switch_to(*this); }
  explicit ForcedChoices(std::string_view text = "")
      : ForcedChoices([forced = codegen::parse_choices(text)](const auto& graph, const auto& target) {
          return codegen::lower(graph, target, forced);
        }) {}
  ForcedChoices(const ForcedChoices&) = delete;
  ForcedChoices& operator=(const ForcedChoices&) = delete;
  ~ForcedChoices() { switch_to(usual_); }

  /// All those of the latest plan, forced or not.
  [[nodiscard]] const codegen::Choices& made() const { return made_; }

 private:
  static void switch_to(runtime::Compiler& compiler) {
    runtime::finish_requests();
    runtime::register_compiler(compiler);
    runtime::drop_plans();
  }

  codegen::LoopPlan lower(const graph::Graph& graph, const runtime::Target& target) {
    codegen::LoopPlan loops = lower_(graph, target);
    made_ = loops.choices;
    return loops;
  }

  std::shared_ptr<runtime::Plan> compile(const graph::Graph& graph, const runtime::Settings& settings,
                                         detail::Site /*site*/) override {
    const codegen::LoopPlan loops = lower(graph, settings.target);
    auto plan = std::make_shared<runtime::Plan>();
    plan->program = codegen::program_of(loops);
    plan->graph = encode(graph);
    plan->target = settings.target;
    jit::load(*plan, codegen::emit(loops, "chosen", settings.target, codegen::Format::Object), "chosen", false);
    ++runtime::counters.compiled;
    return plan;
  }

  runtime::Outline outline(const graph::Graph& graph, const runtime::Target& target, int threads, int kernel) override {
    return codegen::outline_of(lower(graph, target), threads, kernel);
  }

  std::string list(const graph::Graph& /*graph*/, const runtime::Target& /*target*/, runtime::Listing /*listing*/,
                   int /*kernel*/) override {
    throw Error("there are no listings under forced choices");
  }

  std::string archive(std::span<const runtime::TracedFunction> /*functions*/,
                      std::span<const runtime::Target> /*targets*/, std::string_view /*name*/) override {
    throw Error("there are no archives under forced choices");
  }

  Lower lower_;
  runtime::Compiler& usual_ = runtime::compiler_for("ForcedChoices");
  codegen::Choices made_;
};

}  // namespace weft::testing
