#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/process/settings.hpp"
#include "graph/graph.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::runtime {

struct TracedFunction;

/// What `explain` reports.
struct Outline {
  int kernels = 0;
  std::int64_t temporary_bytes = 0;
  std::int64_t scratch_bytes = 0;
  std::string loops;
};

enum class Listing : std::uint8_t { LlvmIr, Assembly };

/// The runtime's only way to the compiler. jit/ implements it. Callers hold Lock::Compiler.
class Compiler {
 public:
  /// Or loads the plan from the disk cache.
  virtual std::shared_ptr<Plan> compile(const graph::Graph& graph, const Settings& settings, detail::Site site) = 0;
  /// These describe one kernel, or all if that is graph::absent.
  virtual Outline outline(const graph::Graph& graph, const Target& target, int threads, int kernel) = 0;
  virtual std::string list(const graph::Graph& graph, const Target& target, Listing listing, int kernel) = 0;
  /// A static library that exports each function to C.
  virtual std::string archive(std::span<const TracedFunction> functions, std::span<const Target> targets,
                              std::string_view name) = 0;

 protected:
  ~Compiler() = default;
};

/// The compiler must outlive every evaluation.
void register_compiler(Compiler& compiler);
[[nodiscard]] bool is_compiler_registered();
/// Null in a program without the JIT, and once exit has begun.
[[nodiscard]] Compiler* compiler();
/// Throws Error, which names `caller`, if there is none.
[[nodiscard]] Compiler& compiler_for(std::string_view caller);

}  // namespace weft::runtime
