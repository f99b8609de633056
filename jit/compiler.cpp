// The compiler that the runtime calls, and its registration.

#include "runtime/dispatch/compiler.hpp"

#include <optional>

#include <weft/detail/runtime.hpp>

#include "codegen/aot/kernel_name.hpp"
#include "codegen/aot/precompile.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lower.hpp"
#include "codegen/outline.hpp"
#include "codegen/program.hpp"
#include "jit/disk_cache.hpp"
#include "jit/session.hpp"
#include "runtime/gpu/run.hpp"
#include "runtime/process/bytes.hpp"
#include "runtime/process/lifetime.hpp"
#include "runtime/process/settings.hpp"

namespace weft {
namespace {

constexpr std::string_view plan_name = "weft_kernel";

class JitCompiler final : public runtime::Compiler {
 public:
  std::shared_ptr<runtime::Plan> compile(const graph::Graph& graph, const runtime::Settings& settings,
                                         detail::Site site) override {
    const runtime::Target& target = settings.target;
    const jit::DiskCache disk(settings.cache_dir, settings.cache_limit);
    // A name has the caller's line in it, which the disk cache's keys lack.
    const std::string name =
        settings.perf ? codegen::kernel_name(graph, runtime::place_of(site)) : std::string(plan_name);
    const bool uses_disk = !settings.cache_dir.empty() && !settings.perf;
    const std::string key =
        uses_disk ? runtime::to_bytes(graph, target, target.is_native ? codegen::describe_host() : "") : "";

    auto plan = std::make_shared<runtime::Plan>();
    std::string object;
    const std::optional<std::string> cached = uses_disk ? disk.load(key) : std::nullopt;
    if (cached) {
      runtime::from_bytes(*cached, plan->program, object);
    } else {
      const codegen::LoopPlan loops = codegen::lower(graph, target);
      plan->program = codegen::program_of(loops);
      const auto frames = settings.perf ? codegen::Frames::Walkable : codegen::Frames::Bare;
      if (target.is_gpu()) {
        plan->program.gpu_code = codegen::emit_for_gpu(loops, name, target);
      } else {
        object = codegen::emit(loops, name, target, codegen::Format::Object, frames);
      }
    }
    plan->origin = cached ? Origin::disk_cache : Origin::compiled;
    plan->graph = encode(graph);
    plan->target = target;
    if (target.is_gpu()) {
      runtime::gpu::prepare(*plan);
    } else {
      jit::load(*plan, object, name, settings.perf);
    }
    if (uses_disk && !cached) disk.store(key, runtime::to_bytes(plan->program, object));
    // Loading and compiling each bring static objects of LLVM's to life.
    if (++(cached ? runtime::counters.loaded : runtime::counters.compiled) == 1) runtime::watch_for_exit();
    return plan;
  }

  runtime::Outline outline(const graph::Graph& graph, const runtime::Target& target, int threads, int kernel) override {
    return codegen::outline_of(codegen::lower(graph, target), threads, kernel);
  }

  std::string list(const graph::Graph& graph, const runtime::Target& target, runtime::Listing listing,
                   int kernel) override {
    const auto format = listing == runtime::Listing::LlvmIr ? codegen::Format::LlvmIr : codegen::Format::Assembly;
    codegen::LoopPlan plan = codegen::lower(graph, target);
    std::erase_if(plan.nests,
                  [kernel](const codegen::Nest& nest) { return kernel != graph::absent && nest.kernel != kernel; });
    if (target.is_gpu()) return codegen::emit_for_gpu(plan, plan_name, target, format).ptx();
    return codegen::emit(plan, plan_name, target, format);
  }

  std::string archive(std::span<const runtime::TracedFunction> functions, std::span<const runtime::Target> targets,
                      std::string_view name) override {
    return codegen::archive(functions, targets, name);
  }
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
