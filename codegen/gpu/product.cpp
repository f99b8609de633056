#include "codegen/gpu/product.hpp"

#include <algorithm>
#include <utility>

#include "codegen/gpu/grid.hpp"
#include "codegen/gpu/product_axes.hpp"
#include "codegen/gpu/sharing.hpp"
#include "codegen/ir/gpu_limits.hpp"
#include "codegen/schedule/merge_loops.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr std::int64_t longest_side = 64;
/// A product with a side this short is bound by reading the other factor, which more blocks do better.
constexpr double thin_side = 8;
constexpr std::int64_t most_slab_bytes = 20 << 10;
constexpr int steps_at_once = 8;

bool is_worth_copying(const Stage& stage, const ProductAxes& axes) {
  const std::int64_t depth = stage.reduced->longest.constant().value_or(INT64_MAX);
  constexpr std::int64_t shallowest = 16;
  constexpr double fewest_outputs = 32;
  return depth > graph::dot_chain_length ||
         (depth > shallowest && length_of(stage, axes.rows) * length_of(stage, axes.columns) >= fewest_outputs);
}

/// Gives each output of a short dot to one thread, which sums it with no copy of the factors.
Sweep a_thread_each(const Stage& stage) {
  const Output& output = stage.outputs[0];
  const DType dtype = dtype_of_product(stage);
  Sweep sweep{stage.axes, stage.body, {}, Fold{stage.reduced->loop}, 1, copies_of(stage.body, steps_at_once)};
  const ValueId next = sweep.body.add({.kind = Value::Kind::Apply,
                                       .dtype = dtype,
                                       .op = Op::Fma,
                                       .operands = {output.value, output.second, sweep.body.state(dtype, 0)}});
  sweep.fold->states = {running(dtype, next)};
  Body& finish = sweep.fold->finish;
  const ValueId zero = finish.constant(dtype, 0);
  sweep.stores = {{output.access, finish.apply(Op::Add, zero, finish.state(dtype, 0))}};
  return sweep;
}

bool is_multiple(const Loop& loop, std::int64_t length) {
  return !loop.lengths.empty() && std::ranges::all_of(loop.lengths, [=](std::int64_t of) { return of % length == 0; });
}

class ProductScheduler {
 public:
  ProductScheduler(Stage stage, const ProductAxes& axes, Staging& staging, int threads)
      : stage_(std::move(stage)),
        axes_(axes),
        staging_(staging),
        threads_(threads),
        dtype_(stage_.body[axes.vector].dtype) {}

  Block run(std::int64_t free_bytes) && {
    Block block{batch_loops(stage_, axes_), {}};
    Side rows = cut(axes_.rows, axes_.broadcast, block);
    Side columns = cut(axes_.columns, axes_.vector, block);
    while (rows.threads() * columns.threads() > threads_)
      (rows.threads() > columns.threads() ? rows : columns).patch *= 2;

    std::int64_t slab = std::min(graph::dot_chain_length, power_of_two_above(stage_.reduced->longest.estimate()));
    while (slab * (rows.pitch() + columns.pitch()) * size_of(dtype_) > std::min(free_bytes, most_slab_bytes)) slab /= 2;
    const Loop slabs = pieces_of(staging_.new_variable(), stage_.reduced->loop.extent, slab);
    SharedProduct product{{finish(rows, slabs), finish(columns, slabs)}, slabs, stage_.outputs[0].access};
    for (const Side& side : {rows, columns})
      substitute(product.result, side.whole.variable, side.start + Index::variable(side.whole.variable));
    block.statements.emplace_back(std::move(product));
    return block;
  }

 private:
  struct Side {
    [[nodiscard]] int threads() const { return length / patch; }
    /// Padded, so that the rows of a transposed copy fall into different banks.
    [[nodiscard]] int pitch() const { return length == 1 ? 1 : length + patch; }

    Loop whole, piece;
    Index start;
    ValueId factor;
    int length;
    int patch = 1;
  };

  Side cut(int axis, ValueId factor, Block& block) {
    const Loop whole = axis != absent ? stage_.axes[axis] : make_loop(staging_.new_variable(), 1);
    const std::int64_t longest = whole.extent.upper_bound().value_or(INT64_MAX);
    const std::int64_t length = std::min(power_of_two_above(static_cast<double>(longest)), longest_side);
    if (longest <= length) return {whole, whole, 0, factor, static_cast<int>(length)};
    const Variable piece = block.loops.emplace_back(pieces_of(staging_.new_variable(), whole.extent, length)).variable;
    return {whole, piece_of(whole, piece, length), Index::variable(piece) * length, factor, static_cast<int>(length)};
  }

  SharedProduct::Side finish(const Side& side, const Loop& slabs) {
    const ArrayId array = add_scratch(staging_, dtype_, {slabs.piece_length, side.pitch()}, "holds a slab of a factor");

    Stage copy{.axes = {make_loop(staging_.new_variable(), slabs.piece_length),
                        make_loop(staging_.new_variable(), side.length)}};
    const Index step = Index::variable(copy.axes[0].variable);
    const Index line = Index::variable(copy.axes[1].variable);
    copy.outputs = {{access_to(staging_.arrays, array, {step, line}), copy.body.take(stage_.body, side.factor)}};

    // Past an end, the last element is read again.
    const Loop& depth = stage_.reduced->loop;
    const Index position = Index::variable(slabs.variable) * slabs.piece_length + step;
    const bool is_whole = is_multiple(depth, slabs.piece_length);
    substitute(copy, depth.variable, is_whole ? position : min(position, depth.extent - 1));
    substitute(
        copy, side.whole.variable,
        is_multiple(side.whole, side.length) ? side.start + line : min(side.start + line, side.whole.extent - 1));
    if (!is_whole) {
      const ValueId is_within = copy.body.is_below(position, depth.extent);
      ValueId& value = copy.outputs[0].value;
      value = copy.body.apply(Op::Where, is_within, value, copy.body.constant(dtype_, 0));
    }
    merge_loops(copy, staging_.arrays);
    return {side.piece, side.length, side.patch, share_map(copy, staging_.arrays, threads_), array};
  }

  Stage stage_;
  ProductAxes axes_;
  Staging& staging_;
  int threads_;
  DType dtype_;
};

}  // namespace

std::vector<std::int64_t> least_product_tile(const Stage& stage, const runtime::Target& target) {
  if (!is_dot(stage)) return {};
  const ProductAxes axes = find_product_axes(stage, target);
  if (!is_worth_copying(stage, axes)) return {};
  const bool is_thin = std::min(length_of(stage, axes.rows), length_of(stage, axes.columns)) < thin_side;
  const bool is_small = iterations_of(stage.axes).estimate() < fewest_blocks(target) / 2 * longest_side * longest_side;
  std::vector<std::int64_t> extents(stage.axes.size(), 1);
  for (const int axis : {axes.rows, axes.columns}) {
    if (axis != absent) extents[axis] = is_thin || is_small ? longest_side / 2 : longest_side;
  }
  return extents;
}

Block schedule_product(Stage stage, Staging& staging, const runtime::Target& target, int threads,
                       std::int64_t free_bytes) {
  const ProductAxes axes = find_product_axes(stage, target);
  if (!is_worth_copying(stage, axes)) return {{}, {a_thread_each(stage)}};
  return ProductScheduler(std::move(stage), axes, staging, threads).run(free_bytes);
}

}  // namespace weft::codegen::gpu
