// The compiler that the runtime calls, and its registration.

#include "runtime/plan/compiler.hpp"

#include <bit>

#include <weft/detail/runtime.hpp>

#include "codegen/aot/kernel_name.hpp"
#include "codegen/aot/precompile.hpp"
#include "codegen/describe/outline.hpp"
#include "codegen/describe/program.hpp"
#include "codegen/llvm/backend.hpp"
#include "codegen/lower.hpp"
#include "core/process/bytes.hpp"
#include "core/process/deep_stack.hpp"
#include "core/process/float_mode.hpp"
#include "core/process/lifetime.hpp"
#include "core/process/settings.hpp"
#include "jit/disk_cache.hpp"
#include "jit/llvm_headroom.hpp"
#include "jit/session.hpp"
#include "runtime/gpu/run.hpp"

namespace weft {
namespace {

constexpr std::string_view plan_name = "weft_kernel";

std::string host_of(const runtime::Target& target) {
  if (!target.is_native) return "";
  const jit::LlvmHeadroom headroom;
  return codegen::describe_host();
}

/// Fills in the plan's program, and returns the object that has its functions, if they are for a CPU.
std::string generate(runtime::Plan& plan, const graph::Graph& graph, const runtime::Settings& settings,
                     std::string_view name) {
  const codegen::LoopPlan loops =
      codegen::lower(graph, settings.target, {}, codegen::PassPrinter(settings.prints_passes));
  plan.program = codegen::program_of(loops);
  const jit::LlvmHeadroom headroom(loops);
  if (settings.target.is_gpu()) {
    plan.program.gpu_code = codegen::emit_for_gpu(loops, name, settings.target);
    return {};
  }
  const auto frames = settings.perf ? codegen::Frames::Walkable : codegen::Frames::Bare;
  return codegen::emit(loops, name, settings.target, codegen::Format::Object, frames);
}

std::shared_ptr<runtime::Plan> load_or_compile(const graph::Graph& graph, const runtime::Settings& settings,
                                               detail::Site site) {
  if (runtime::counters.loaded + runtime::counters.compiled == 0) runtime::watch_for_exit();
  const runtime::Target& target = settings.target;
  const jit::DiskCache disk(settings.cache_dir, settings.cache_limit);
  // A name has the caller's line in it, which the disk cache's keys lack.
  const std::string name =
      settings.perf ? codegen::kernel_name(graph, runtime::place_of(site)) : std::string(plan_name);
  const bool uses_disk = !settings.cache_dir.empty() && !settings.perf && !settings.prints_passes;
  const std::string key = uses_disk ? runtime::to_bytes(graph, target, host_of(target)) : "";

  auto plan = std::make_shared<runtime::Plan>();
  std::string object;
  const bool cached = uses_disk && disk.load_plan(key, plan->program, object);
  if (!cached) object = generate(*plan, graph, settings, name);
  plan->origin = cached ? Origin::disk_cache : Origin::compiled;
  plan->graph = encode(graph);
  plan->target = target;
  if (target.is_gpu()) {
    runtime::gpu::prepare(*plan);
  } else {
    const jit::LlvmHeadroom headroom;
    jit::load(*plan, object, name, settings.perf);
  }
  if (uses_disk && !cached) disk.store_plan(key, plan->program, object);
  // Loading and compiling each bring static objects of LLVM's to life, most of them early. A watch is never freed.
  const std::int64_t count = ++(cached ? runtime::counters.loaded : runtime::counters.compiled);
  if (std::has_single_bit(static_cast<std::uint64_t>(count))) runtime::watch_for_exit();
  return plan;
}

std::string listing_of(const graph::Graph& graph, const runtime::Target& target, runtime::Listing listing, int kernel) {
  const auto format = listing == runtime::Listing::LlvmIr ? codegen::Format::LlvmIr : codegen::Format::Assembly;
  codegen::LoopPlan plan = codegen::lower(graph, target);
  std::erase_if(plan.nests,
                [kernel](const codegen::Nest& nest) { return kernel != graph::absent && nest.kernel != kernel; });
  const jit::LlvmHeadroom headroom(plan);
  if (target.is_gpu()) return codegen::emit_for_gpu(plan, plan_name, target, format).ptx();
  return codegen::emit(plan, plan_name, target, format);
}

/// Gives the compiler the stack and the arithmetic that it needs, whatever the calling thread has.
template <class Work>
auto sheltered(const Work& work) {
  decltype(work()) result;
  runtime::run_on_deep_stack([&] {
    const runtime::StandardFloatMode mode;
    result = work();
  });
  return result;
}

class JitCompiler final : public runtime::Compiler {
 public:
  std::shared_ptr<runtime::Plan> compile(const graph::Graph& graph, const runtime::Settings& settings,
                                         detail::Site site) override {
    return sheltered([&] { return load_or_compile(graph, settings, site); });
  }

  runtime::Outline outline(const graph::Graph& graph, const runtime::Target& target, int threads, int kernel) override {
    return sheltered([&] { return codegen::outline_of(codegen::lower(graph, target), threads, kernel); });
  }

  std::string list(const graph::Graph& graph, const runtime::Target& target, runtime::Listing listing,
                   int kernel) override {
    return sheltered([&] { return listing_of(graph, target, listing, kernel); });
  }

  std::string archive(std::span<const runtime::TracedFunction> functions, std::span<const runtime::Target> targets,
                      std::string_view name) override {
    return sheltered([&] {
      const jit::LlvmHeadroom headroom;
      return codegen::archive(functions, targets, name);
    });
  }
};

bool register_jit() {
  runtime::register_compiler(runtime::immortal<JitCompiler>());
  return true;
}

// For a process in which the runtime's link_compiler is the one that gets called. In a static link, it must come before
// the program's own static objects, which may evaluate.
[[gnu::constructor(101)]] void register_at_start() { register_jit(); }

}  // namespace

// A static link asks for this name, to take this file in.
extern "C" const bool weft_has_compiler = true;

bool detail::link_compiler() { return register_jit(); }

}  // namespace weft
