// The compiler that the runtime calls, and its registration.

#include "runtime/dispatch/compiler.hpp"

#include <utility>

#include <weft/detail/runtime.hpp>

#include "codegen/llvm/backend.hpp"
#include "codegen/lower.hpp"
#include "codegen/outline.hpp"
#include "codegen/program.hpp"
#include "jit/session.hpp"
#include "runtime/process/lifetime.hpp"
#include "runtime/process/settings.hpp"

namespace weft {
namespace {

constexpr std::string_view plan_name = "weft_kernel";

class JitCompiler final : public runtime::Compiler {
 public:
  std::shared_ptr<runtime::Plan> compile(const graph::Graph& graph, const runtime::Target& target) override {
    const codegen::LoopPlan loops = codegen::lower(graph, target);
    auto plan = std::make_shared<runtime::Plan>();
    plan->program = codegen::program_of(loops);
    jit::load(*plan, codegen::emit(loops, plan_name, target, codegen::Format::Object), plan_name);
    ++runtime::counters.compiled;
    if (!std::exchange(has_used_llvm_, true)) runtime::watch_for_exit();
    return plan;
  }

  runtime::Outline outline(const graph::Graph& graph, const runtime::Target& target) override {
    return codegen::outline_of(codegen::lower(graph, target));
  }

  std::string list(const graph::Graph& graph, const runtime::Target& target, runtime::Listing listing) override {
    const auto format = listing == runtime::Listing::LlvmIr ? codegen::Format::LlvmIr : codegen::Format::Assembly;
    return codegen::emit(codegen::lower(graph, target), plan_name, target, format);
  }

 private:
  bool has_used_llvm_ = false;
};

bool register_jit() {
  runtime::register_compiler(runtime::immortal<JitCompiler>());
  return true;
}

// For a process in which the runtime's link_compiler is the one that gets called.
[[maybe_unused]] const bool is_registered = register_jit();

}  // namespace

bool detail::link_compiler() { return register_jit(); }

}  // namespace weft
