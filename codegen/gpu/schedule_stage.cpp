#include "codegen/gpu/schedule_stage.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "codegen/gpu/jam.hpp"
#include "codegen/gpu/product.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/gpu/tensor_cores.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/ir/strides.hpp"
#include "codegen/schedule/join_stages.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "core/process/check.hpp"

namespace weft::codegen::gpu {
namespace {

std::int64_t padded_bytes(const Array& array) {
  return round_up(array.bytes(), widest_load_bytes).constant().value_or(INT32_MAX);
}

/// Whether each thread would take its element from another sector, though neighbours along another loop share one.
bool is_transposed(const Access& load, const std::vector<Loop>& loops, const std::vector<Array>& arrays) {
  constexpr double shortest = 4;
  const auto is_near = [&](const Loop& loop) {
    const double bytes = stride_bytes(load, loop.variable, arrays);
    return bytes > 0 && bytes <= 2 * size_of(arrays[load.array].dtype) && typical_length(loop) >= shortest;
  };
  return arrays[load.array].home != Array::Home::Scratch && !load.offset.is_gathered() && !loops.empty() &&
         typical_length(loops.back()) >= shortest &&
         stride_bytes(load, loops.back().variable, arrays) >= sector_bytes && std::ranges::any_of(loops, is_near);
}

/// The loops of a stage that does not reduce. Transposed loads first go through shared memory, so that a warp reads
/// runs.
Block schedule_map(Stage stage, Staging& staging, int threads, std::int64_t free_bytes) {
  Block block;
  std::map<Access, Access> staged;
  for (const Value& value : stage.body) {
    if (value.kind != Value::Kind::Load || stage.outputs[0].update ||
        !is_transposed(value.access, stage.axes, staging.arrays))
      continue;
    Stage copy;
    Array array{.home = Array::Home::Scratch, .dtype = value.dtype, .reason = "transposes a tile"};
    std::vector<Index> position;
    for (const Loop& axis : stage.axes) {
      if (!value.access.offset.depends_on(axis.variable)) continue;
      copy.axes.push_back(axis);
      position.push_back(Index::variable(axis.variable));
      array.extents.emplace_back(std::min(axis.extent.upper_bound().value_or(INT64_MAX), free_bytes));
    }
    array.extents.back() = array.extents.back() / 2 * 2 + 1;  // A column then falls into different banks.
    array.strides = dense_strides(array.extents);
    if (array.bytes().estimate() + widest_load_bytes > static_cast<double>(free_bytes)) continue;
    free_bytes -= padded_bytes(array);
    const Access scratch = access_to(staging.arrays, staging.add(std::move(array)), std::move(position));
    staged[value.access] = scratch;
    copy.outputs = {{scratch, copy.body.add(value)}};
    std::ranges::stable_sort(copy.axes, std::greater(), [&](const Loop& axis) {
      return stride_bytes(value.access, axis.variable, staging.arrays);
    });
    block.statements.emplace_back(share_map(copy, staging.arrays, threads));
  }
  change_accesses(stage, [&](Access& access) {
    if (const auto found = staged.find(access); found != staged.end()) access = found->second;
  });
  if (!staged.empty() || !is_stencil(stage)) {
    block.statements.emplace_back(share_map(stage, staging.arrays, threads));
    return block;
  }
  for (const Stage& part : jam_rows(stage, threads)) {
    Sweep sweep = share_map(part, staging.arrays, threads);
    if (part.axes[part.axes.size() - 2].extent != stage.axes[stage.axes.size() - 2].extent) sweep.unroll = 1;
    block.statements.emplace_back(std::move(sweep));
  }
  return block;
}

Block schedule_stage(Stage stage, Staging& staging, const runtime::Target& target, int threads, SharedBudget room,
                     std::int64_t usual_bytes) {
  merge_loops(stage, staging.arrays);
  jam_short_axis(stage, staging.arrays);
  if (is_collective(stage)) return schedule_collective(stage, staging, target, room);
  if (is_dot(stage)) return schedule_product(std::move(stage), staging, target, threads, usual_bytes);
  if (stage.is_scan) return {{}, {share_scan(std::move(stage), threads, staging)}};
  if (stage.reduced) return {{}, {share_reduction(stage, threads, staging)}};
  return schedule_map(std::move(stage), staging, threads, usual_bytes);
}

/// Gives an array in shared memory its offset, and returns where it ends. Other arrays take no room.
std::int64_t place(Array& array, std::int64_t offset) {
  if (array.home != Array::Home::Scratch) return offset;
  array.scratch_offset = offset;
  return offset + padded_bytes(array);
}

std::int64_t aligned(std::int64_t offset) { return (offset + bytes_of_all_banks - 1) & -bytes_of_all_banks; }

}  // namespace

// A stage's private shared memory is free again when it ends, so the outputs of later stages are placed over it.
void schedule_stages(std::vector<Stage> stages, const Group& group, const std::optional<RowLayout>& rows,
                     Staging& staging, const runtime::Target& target, Nest& nest) {
  if (!rows) stages = join_stages(std::move(stages), staging.arrays);
  const RowVariables variables{staging.new_variable(), staging.new_variable(), staging.new_variable()};
  std::int64_t fused_bytes = 0;
  std::int64_t most_bytes = 0;
  for (auto member = group.members.rbegin(); Stage & stage : stages) {
    const std::int64_t before = aligned(fused_bytes);
    for (const Output& kept : stage.kept) fused_bytes = place(staging.arrays[kept.access.array], fused_bytes);
    for (const Output& output : stage.outputs) fused_bytes = place(staging.arrays[output.access.array], fused_bytes);
    const std::size_t known_arrays = staging.arrays.size();
    const SharedBudget room{target.shared_bytes - aligned(fused_bytes), target.shared_bytes - before};
    const std::int64_t usual_bytes = std::min(
        room.beside_result,
        usual_private_bytes + std::max<std::int64_t>(static_cast<std::int64_t>(usual_fused_bytes) - fused_bytes, 0));
    const bool is_held = rows && passes_over_rows(staging.stages[member->stage], *member);
    const Block& block =
        nest.blocks.emplace_back(is_held ? Block{{}, {hold_rows(std::move(stage), *member, *rows, variables, staging)}}
                                         : schedule_stage(std::move(stage), staging, target, nest.threads, room,
                                                          usual_bytes - 2 * widest_load_bytes));
    const bool lies_over_result = std::holds_alternative<Collective>(block.statements[0]) && block.loops.empty();
    std::int64_t end = lies_over_result ? before : aligned(fused_bytes);
    for (Array& array : std::span(staging.arrays).subspan(known_arrays))
      most_bytes = std::max(most_bytes, end = place(array, end));
    most_bytes = std::max(most_bytes, fused_bytes);
    ++member;
  }
  runtime::check(most_bytes <= target.shared_bytes, "a kernel has too much shared memory");
  nest.scratch_bytes = most_bytes;
}

}  // namespace weft::codegen::gpu
