#pragma once

// A plan: the code for one graph, and all that the runtime needs in order to run it.

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "runtime/storage/memory.hpp"

namespace weft::runtime {

/// A position among a plan's sizes: the values of its graph's symbols, and then the results of its SizeSteps.
using SizeId = int;

/// Computes one size from earlier ones. Products saturate.
struct SizeStep {
  enum class Op : std::uint8_t { Constant, Add, Multiply, Divide, Min, Max };
  Op op = Op::Constant;
  std::int64_t a = 0, b = 0;  ///< Two SizeIds, or the constant in `a`.

  static auto fields(auto& self) { return std::tie(self.op, self.a, self.b); }
};

/// Runs tiles [first, last). `arguments` holds the call's slots and then the address of each temporary.
using NestFunction = void (*)(const std::uint64_t* arguments, const std::int64_t* symbols, std::byte* scratch,
                              std::int64_t first, std::int64_t last);

/// One loop nest, whose tiles may run in any order and on any thread.
struct Launch {
  SizeId tiles;
  SizeId scratch_bytes;  ///< For each thread.
  SizeId work;           ///< In simple operations on four bytes.

  static auto fields(auto& self) { return std::tie(self.tiles, self.scratch_bytes, self.work); }
};

/// Memory that lives from one launch to another, both included.
struct Temporary {
  SizeId bytes;
  int first_launch, last_launch;

  static auto fields(auto& self) { return std::tie(self.bytes, self.first_launch, self.last_launch); }
};

/// A plan's data, apart from its code.
struct Program {
  std::vector<SizeStep> size_steps;
  std::vector<Temporary> temporaries;
  std::vector<Launch> launches;

  static auto fields(auto& self) { return std::tie(self.size_steps, self.temporaries, self.launches); }
};

struct Plan {
  Program program;
  std::vector<NestFunction> functions;  ///< One for each launch.
  std::shared_ptr<void> code;           ///< Keeps the functions in memory.
  std::int64_t code_bytes = 0;
  mutable std::atomic<std::int64_t> last_used = 0;  ///< By the plan cache's clock.
};

/// A plan with the sizes for one call.
struct BoundPlan {
  std::shared_ptr<const Plan> plan;  ///< Null if there is none.
  std::vector<std::int64_t> sizes;
  bool is_generic = false;
  /// The call's slot for each of the plan's, if the plan was made for a call that numbered them otherwise.
  std::vector<int> slots{};
  /// There is no plan for this call, but there would be if its targets overlapped no operand.
  bool lacks_overlap = false;
};

/// Appends the computed sizes to the symbols' values.
void compute_sizes(const Program& program, std::vector<std::int64_t>& sizes);

/// Runs the launches in order, on up to `threads` threads.
void run(const BoundPlan& bound, std::vector<std::uint64_t>& arguments, int threads);
/// The same, for a plan without temporaries.
void run_launches(const Plan& plan, const std::uint64_t* arguments, const std::int64_t* sizes, int threads);

}  // namespace weft::runtime
