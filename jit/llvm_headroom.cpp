#include "jit/llvm_headroom.hpp"

#include <variant>

#include "core/process/headroom.hpp"
#include "core/process/out_of_memory.hpp"

namespace weft::jit {
namespace {

/// A target machine, the passes, the linker, and steps of a fixed size.
constexpr std::size_t fixed_bytes = std::size_t{16} << 20;
/// About three times the most that was measured, which was for chains of sines on x86-64-v2.
constexpr std::size_t bytes_per_instruction = 8192;

thread_local std::size_t innermost_bytes = 0;

/// Any load or store may go lane by lane. At a border or in a gather, each lane also works out its own index.
std::size_t instructions_of(const codegen::Access& access, const codegen::Sweep& sweep) {
  constexpr std::size_t per_index = 12;
  if (sweep.lanes == 1 || (!sweep.has_lanes_along_fold() && sweep.loops.empty())) return per_index;
  const bool is_strided = access.offset.stride(sweep.loop_of_lanes().variable).has_value();
  return static_cast<std::size_t>(sweep.lanes) * (is_strided ? 1 : per_index);
}

std::size_t instructions_in(const codegen::Body& body, const codegen::Sweep& sweep) {
  auto count = static_cast<std::size_t>(body.cost());
  for (const codegen::Value& value : body) count += value.has_index() ? instructions_of(value.access, sweep) : 0;
  return count;
}

std::size_t instructions_in(const codegen::Sweep& sweep) {
  std::size_t each = instructions_in(sweep.body, sweep);
  for (const codegen::Store& store : sweep.stores) each += instructions_of(store.access, sweep);
  if (const auto& fold = sweep.fold) {
    const std::size_t passes = fold->needs_exact == codegen::absent ? 1 : 3;
    each = each * passes * static_cast<std::size_t>(fold->steps_at_once) + instructions_in(fold->finish, sweep);
  }
  // The loop's tail may have as many vectors as its body.
  return each * 2 * static_cast<std::size_t>(sweep.unroll);
}

std::size_t instructions_in(const codegen::Block& block) {
  constexpr std::size_t per_other_step = 1024;
  std::size_t count = 0;
  for (const codegen::Statement& statement : block.statements) {
    if (const auto* const sweep = std::get_if<codegen::Sweep>(&statement)) {
      count += instructions_in(*sweep);
    } else if (const auto* const inner = std::get_if<codegen::Block>(&statement)) {
      count += instructions_in(*inner);
    } else {
      count += per_other_step;
    }
  }
  return count;
}

std::size_t bytes_to_compile(const codegen::LoopPlan& plan) {
  std::size_t instructions = 0;
  for_each_nest(plan, [&](const codegen::LoopPlan& /*own*/, const codegen::Nest& nest) {
    for (const codegen::Block& block : nest.blocks) instructions += instructions_in(block);
  });
  return fixed_bytes + instructions * bytes_per_instruction;
}

}  // namespace

LlvmHeadroom::LlvmHeadroom() : LlvmHeadroom(fixed_bytes) {}

LlvmHeadroom::LlvmHeadroom(const codegen::LoopPlan& plan) : LlvmHeadroom(bytes_to_compile(plan)) {}

LlvmHeadroom::LlvmHeadroom(std::size_t bytes) : outer_bytes_(innermost_bytes) {
  if (!runtime::has_headroom(bytes)) runtime::throw_out_of_memory(bytes, " for LLVM, and address space for its heap");
  innermost_bytes = bytes;
}

LlvmHeadroom::~LlvmHeadroom() { innermost_bytes = outer_bytes_; }

std::size_t LlvmHeadroom::bytes_here() { return innermost_bytes; }

}  // namespace weft::jit
