#include "codegen/gpu/library_product.hpp"

#include <algorithm>
#include <optional>

#include "codegen/schedule/merge_loops.hpp"

namespace weft::codegen::gpu {
namespace {

using Matrix = runtime::LibraryProduct::Matrix;

/// The group as a single dot that writes the group's result, if it is only a large dot and perhaps a rounding of it.
std::optional<Stage> as_one_dot(const Group& group, const Staging& staging) {
  Stage dot = staging.stages[group.members.back().stage];
  if (!dot.reduced || !dot.reduced->is_large || group.members.size() > 2) return std::nullopt;
  if (group.members.size() == 1) return dot;
  Stage root = staging.stages[group.root().stage];
  if (root.reduced || root.is_scan || root.outputs.size() != 1 || root.outputs[0].update ||
      !group.members.back().is_inner || !std::ranges::equal(root.axes, dot.axes, {}, &Loop::extent, &Loop::extent))
    return std::nullopt;
  for (std::size_t axis = 0; axis < root.axes.size(); ++axis)
    substitute(root, root.axes[axis].variable, Index::variable(dot.axes[axis].variable));
  const Value& rounded = root.body[root.outputs[0].value];
  if (rounded.kind != Value::Kind::Apply || rounded.op != Op::Cast || !is_half(rounded.dtype) ||
      rounded.dtype != dot.body[dot.outputs[0].value].dtype ||
      root.body[rounded.operands[0]].access != dot.outputs[0].access)
    return std::nullopt;
  dot.outputs[0].access = root.outputs[0].access;
  return dot;
}

std::int64_t stride_of(const Access& access, const Loop& loop) {
  return access.offset.stride(loop.variable).value_or(-1).constant().value_or(-1);
}

std::optional<Matrix> matrix_of(const Access& access, const Array& array, const Loop& down, const Loop& across,
                                const std::optional<Loop>& batch) {
  const bool is_transposed = stride_of(access, down) != 1;
  const Loop& run = is_transposed ? across : down;
  const Loop& runs = is_transposed ? down : across;
  Matrix matrix{.dtype = array.dtype,
                .slot = access.array,
                .is_transposed = is_transposed,
                .run = run.extent.constant().value_or(INT64_MAX),
                .runs = runs.extent.constant().value_or(INT64_MAX),
                .pitch = stride_of(access, runs),
                .batch_stride = batch ? stride_of(access, *batch) : 0};
  if (stride_of(access, run) != 1 || matrix.pitch < matrix.run || matrix.batch_stride < 0 || array.is_overwritten ||
      std::max(matrix.pitch, matrix.runs) > INT32_MAX)
    return std::nullopt;
  for (const Index::Term& term : access.offset.terms()) {
    const Atom::Kind kind = term.factors.size() == 1 ? term.factors[0]->kind : Atom::Kind::Symbol;
    if (term.factors.empty()) {
      matrix.offset = term.coefficient;
    } else if (kind == Atom::Kind::Argument) {
      matrix.starts.push_back({term.factors[0]->id, term.coefficient});
    } else if (kind != Atom::Kind::Variable) {
      return std::nullopt;
    }
  }
  return matrix;
}

}  // namespace

runtime::LibraryProduct as_library_product(const Group& group, const Staging& staging) {
  std::optional<Stage> dot = as_one_dot(group, staging);
  if (!dot) return {};
  merge_loops(*dot, staging.arrays);
  const Access& result = dot->outputs[0].access;
  const Value* left = &dot->body[dot->outputs[0].value];
  const Value* right = &dot->body[dot->outputs[0].second];
  const auto down = std::ranges::find_if(dot->axes, [&](const Loop& axis) { return stride_of(result, axis) == 1; });
  if (left->kind != Value::Kind::Load || right->kind != Value::Kind::Load || down == dot->axes.end() ||
      dot->axes.size() > 3)
    return {};
  if (stride_of(left->access, *down) == 0) std::swap(left, right);
  std::optional<Loop> across, batch;
  for (const Loop& axis : dot->axes) {
    if (&axis == &*down) continue;
    const bool is_across =
        stride_of(left->access, axis) == 0 && (!across || typical_length(axis) > typical_length(*across));
    if (is_across && across) batch = across;
    if (!is_across && batch) return {};
    (is_across ? across : batch) = axis;
  }
  const bool has_library_dtypes = is_float(left->dtype) || (left->dtype == DType::Int8 && right->dtype == DType::Int8 &&
                                                            staging.arrays[result.array].dtype == DType::Int32);
  if (!across || stride_of(right->access, *down) != 0 || !has_library_dtypes) return {};

  runtime::LibraryProduct product{
      {},
      batch ? static_cast<std::int64_t>(batch->extent.estimate()) : 1,
      left->dtype == DType::Float32 && dot->reduced->method == graph::DotMethod::TensorCores};
  const Loop& depth = dot->reduced->loop;
  for (const std::optional<Matrix>& matrix :
       {matrix_of(left->access, staging.arrays[left->access.array], *down, depth, batch),
        matrix_of(right->access, staging.arrays[right->access.array], depth, *across, batch),
        matrix_of(result, staging.arrays[result.array], *down, *across, batch)}) {
    if (!matrix) return {};
    product.matrices.push_back(*matrix);
  }
  return product;
}

void give_slots(runtime::LibraryProduct& product, const std::vector<Array>& arrays) {
  for (Matrix& matrix : product.matrices) matrix.slot = arrays[matrix.slot].slot;
}

}  // namespace weft::codegen::gpu
