#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "runtime/dispatch/plan.hpp"
#include "runtime/graph/graph.hpp"
#include "runtime/process/target.hpp"

namespace weft::runtime {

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
  virtual std::shared_ptr<Plan> compile(const graph::Graph& graph, const Target& target) = 0;
  /// The graph has no symbols.
  virtual Outline outline(const graph::Graph& graph, const Target& target) = 0;
  virtual std::string list(const graph::Graph& graph, const Target& target, Listing listing) = 0;

 protected:
  ~Compiler() = default;
};

/// The compiler must outlive every evaluation.
void register_compiler(Compiler& compiler);
/// Null in a program without the JIT, and once exit has begun.
[[nodiscard]] Compiler* compiler();

}  // namespace weft::runtime
