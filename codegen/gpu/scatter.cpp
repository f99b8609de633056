#include "codegen/gpu/scatter.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/grid.hpp"

namespace weft::codegen::gpu {
namespace {

/// Up to this many updates in a row are quicker than further passes, and keep the CPU's bits.
constexpr std::int64_t most_ordered_updates = 64;

/// Adds the temporary in which the writes to one element compete to be the last. It has only the deciding axes.
Access add_claims(const Stage& scatter, Staging& staging) {
  const Access& written = scatter.outputs[0].access;
  std::vector<Index> extents, position;
  for (const std::size_t axis : deciding_axes(scatter)) {
    extents.push_back(staging.arrays[written.array].extents[axis]);
    position.push_back(written.position[axis]);
  }
  const ArrayId array = add_temporary(staging, DType::Int64, extents, "holds the last update of each element");
  return access_to(staging.arrays, array, std::move(position));
}

}  // namespace

bool has_many_turns(const Stage& scatter) {
  Index turns = 1;
  for (const Loop& axis : scatter.axes) turns *= axis.is_ordered ? axis.extent : 1;
  return turns.constant().value_or(INT64_MAX) > most_ordered_updates;
}

std::vector<std::size_t> deciding_axes(const Stage& scatter) {
  const Access& written = scatter.outputs[0].access;
  const auto decides = [&](Variable variable) {
    return std::ranges::find(scatter.axes, variable, &Loop::variable)->is_ordered ||
           std::ranges::any_of(written.position,
                               [&](const Index& index) { return index.is_gathered() && index.depends_on(variable); });
  };
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < written.position.size(); ++axis) {
    if (std::ranges::any_of(written.position[axis].variables(), decides)) axes.push_back(axis);
  }
  return axes;
}

bool may_spread(const Stage& scatter, const std::vector<Array>& arrays, const runtime::Target& target) {
  const Output& output = scatter.outputs[0];
  const DType dtype = arrays[output.access.array].dtype;
  // There are no atomics narrower than four bytes.
  return output.update == graph::Update::Set ||
         (size_of(dtype) >= 4 && (!is_float(dtype) || target.options.atomic_sums));
}

std::vector<Stage> spread_scatter(const Stage& scatter, Staging& staging) {
  Stage spread = scatter;
  Index turn;
  for (Loop& axis : spread.axes) {
    if (!std::exchange(axis.is_ordered, false)) continue;
    turn = turn * axis.extent + Index::variable(axis.variable);
  }
  Output& output = spread.outputs[0];
  if (output.update == graph::Update::Add) {
    output.atomic = Atomic::Add;
    return {spread};
  }

  const Access claim = add_claims(scatter, staging);
  Stage clear;
  std::ranges::copy_if(spread.axes, std::back_inserter(clear.axes), [&](const Loop& axis) {
    return claim.offset.depends_on(axis.variable) || turn.depends_on(axis.variable);
  });
  clear.body.take_subscripts(scatter.body, claim.offset);
  Stage compete = clear;
  clear.outputs = {{.access = claim, .value = clear.body.constant(DType::Int64, 0), .update = graph::Update::Set}};
  compete.outputs = {{.access = claim,
                      .value = compete.body.position(DType::Int64, turn),
                      .update = graph::Update::Set,
                      .atomic = Atomic::Max}};
  const ValueId winner = spread.body.load(DType::Int64, claim);
  output.second = spread.body.apply(Op::Equal, winner, spread.body.position(DType::Int64, turn));
  return {clear, compete, spread};
}

}  // namespace weft::codegen::gpu
