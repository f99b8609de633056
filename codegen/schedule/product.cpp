#include "codegen/schedule/product.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "codegen/schedule/choose_blocking.hpp"
#include "codegen/schedule/schedule_stage.hpp"
#include "codegen/stages/matrix_product.hpp"
#include "core/storage/memory.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

/// Steps along the reduced axis that share one round of the loop's own instructions.
constexpr int unrolled_steps = 4;

constexpr const char* reason_for_a_copy = "holds a block of a factor, in the order in which the product reads it";

Factor factor_of(const Stage& stage, ValueId value) {
  Factor factor;
  factor.value = factor.body.take(stage.body, value);
  return factor;
}

Product take_apart(const Stage& stage, const ProductAxes& axes, Staging& staging, const runtime::Target& target) {
  const auto loop_at = [&](int axis) {
    return axis != absent ? stage.axes[axis] : make_loop(staging.new_variable(), 1);
  };
  return {.dtype = dtype_of_product(stage),
          .lanes = axes.columns != absent ? lanes_of_product(stage, target) : 1,
          .rows = loop_at(axes.rows),
          .columns = loop_at(axes.columns),
          .depth = stage.reduced->loop,
          .broadcast = factor_of(stage, axes.broadcast),
          .vector = factor_of(stage, axes.vector),
          .name = stage.name};
}

/// Works from the outermost loop inwards.
class ProductScheduler {
 public:
  ProductScheduler(Product product, Access result, Staging& staging, const runtime::Target& target, Chooser& chooser)
      : rest_(std::move(product)),
        result_(std::move(result)),
        staging_(staging),
        target_(target),
        chooser_(chooser),
        blocking_(choose_blocking(rest_, staging.arrays, target, chooser)) {}

  Block run(std::vector<Loop> batches) && {
    Block outer{std::move(batches), {}};
    const std::int64_t width = blocking_.width > 0 ? cut(rest_.columns, blocking_.width, outer) : 0;
    const Index chains_done = cut_depth(graph::dot_chain_length, outer);
    const std::int64_t steps =
        rest_.depth.lengths.empty() ? graph::dot_chain_length : std::ranges::max(rest_.depth.lengths);
    if (blocking_.copies_vector) outer.statements.emplace_back(copy_in_panels(steps, width));

    Block inner;
    const std::int64_t height = blocking_.height > 0 ? cut(rest_.rows, blocking_.height, inner) : 0;
    if (blocking_.copies_broadcast) inner.statements.emplace_back(copy_broadcast(height, steps));
    if (blocking_.run_length > 0) {
      multiply_in_short_runs(height, width, chains_done, inner);
    } else {
      inner.statements.emplace_back(multiply(0, chains_done));
    }
    outer.statements.emplace_back(std::move(inner));
    return outer;
  }

 private:
  /// Cuts the reduced axis into pieces of exactly that length. Returns how many come before the current one.
  Index cut_depth(std::int64_t length, Block& block) {
    if (!rest_.depth.lengths.empty() && std::ranges::max(rest_.depth.lengths) <= length) return 0;
    cut_always(rest_.depth, length, block);
    return Index::variable(block.loops.back().variable);
  }

  /// Leaves `loop` with one piece, and gives `block` the loop over the pieces, if there are several. Returns a bound on
  /// what is left.
  std::int64_t cut(Loop& loop, std::int64_t length, Block& block) {
    if (!loop.lengths.empty()) {
      const std::int64_t whole = std::ranges::max(loop.lengths);
      if (whole <= length + length / 8) return whole;
    }
    cut_always(loop, length, block);
    return length;
  }

  void cut_always(Loop& loop, std::int64_t length, Block& block) {
    const Variable piece = staging_.new_variable();
    block.loops.push_back(pieces_of(piece, loop.extent, length));
    const auto shift = [&](Access& access) {
      substitute(access, loop.variable, Index::variable(piece) * length + Index::variable(loop.variable));
    };
    for (Factor* factor : {&rest_.broadcast, &rest_.vector}) {
      Factor shifted;
      shifted.value = shifted.body.append(factor->body, shift)[factor->value];
      *factor = std::move(shifted);
    }
    shift(result_);
    loop = piece_of(loop, piece, length);
  }

  /// An element of new scratch. Its rows are an odd number of cache lines apart, and so spread over all cache sets.
  Access add_block(const Loop& rows, std::int64_t height, const Loop& columns, std::int64_t width, std::string reason) {
    const std::int64_t line = static_cast<std::int64_t>(runtime::cache_line) / size_of(rest_.dtype);
    const std::int64_t pitch = ((width + line - 1) / line | 1) * line;
    const ArrayId array = staging_.add({Array::Home::Scratch, rest_.dtype, {height, pitch}, {pitch, 1}});
    staging_.arrays[array].reason = std::move(reason);
    return {array, Index::variable(rows.variable) * pitch + Index::variable(columns.variable)};
  }

  /// Computes a factor into `element`, from where it is read afterwards.
  Block copy(Factor& factor, const std::vector<Loop>& axes, const Access& element, const char* suffix) {
    Stage stage{.axes = axes,
                .body = std::exchange(factor.body, {}),
                .outputs = {{element, factor.value}},
                .name = rest_.name + suffix};
    factor.value = factor.body.load(rest_.dtype, element);
    return schedule_stage(std::move(stage), staging_, target_, chooser_);
  }

  /// The broadcast factor is read one element at a time, so its copy can keep the order of its operands.
  Block copy_broadcast(std::int64_t height, std::int64_t depth) {
    const bool is_transposed = is_broadcast_transposed(rest_, staging_.arrays);
    const std::vector<Loop> axes =
        is_transposed ? std::vector{rest_.depth, rest_.rows} : std::vector{rest_.rows, rest_.depth};
    const Access element =
        add_block(axes[0], is_transposed ? depth : height, axes[1], is_transposed ? height : depth, reason_for_a_copy);
    return copy(rest_.broadcast, axes, element, "/broadcast");
  }

  /// In the vector factor's copy the columns of each patch lie together, so that a patch reads one run of memory.
  Block copy_in_panels(std::int64_t height, std::int64_t width) {
    const std::int64_t pitch = std::int64_t{blocking_.patch_vectors} * rest_.lanes;
    // One row more than needed keeps the panels out of each other's cache sets.
    const std::int64_t panel_size = (height | 1) * pitch;
    const ArrayId array = staging_.add(
        {Array::Home::Scratch, rest_.dtype, {ceil_divide(width, pitch), height | 1, pitch}, {panel_size, pitch, 1}});
    staging_.arrays[array].reason = reason_for_a_copy;
    Block block;
    Access element{array, Index::variable(rest_.depth.variable) * pitch + Index::variable(rest_.columns.variable)};
    if (width > pitch) {
      cut_always(rest_.columns, pitch, block);
      panels_ = block.loops[0];
      element.offset += Index::variable(panels_->variable) * panel_size;
    }
    std::vector<Loop> axes = {rest_.depth, rest_.columns};
    if (!blocking_.is_vector_transposed &&
        panels_) {  // A row of the factor is then read in one run, across all panels.
      block.loops.insert(block.loops.begin(), rest_.depth);
      axes.erase(axes.begin());
    }
    block.statements.emplace_back(copy(rest_.vector, axes, element, "/vector"));
    return block;
  }

  ValueId multiply_add(Body& body, ValueId a, ValueId b, ValueId total) const {
    if (is_float(rest_.dtype) && target_.has_fma()) return body.apply(Op::Fma, a, b, total);
    return body.apply(Op::Add, body.apply(Op::Multiply, a, b), total);
  }

  /// The last patch repeats the last row, and so stores the same values twice, rather than needing code of its own.
  [[nodiscard]] Index row_of(Variable patch, int row) const {
    const Index position = Index::variable(patch) * blocking_.patch_rows + row;
    const bool is_even =
        !rest_.rows.lengths.empty() && std::ranges::all_of(rest_.rows.lengths, [this](std::int64_t length) {
          return length % blocking_.patch_rows == 0;
        });
    return is_even || row == 0 ? position : min(position, rest_.rows.extent - 1);
  }

  /// The element, or zero if nothing has been stored there yet.
  ValueId so_far(Body& body, const Access& element, const Index& stores_done) const {
    const ValueId zero = body.constant(rest_.dtype, 0);
    return stores_done == 0
               ? zero
               : body.apply(Op::Where, body.is_below(stores_done, 1), zero, body.load(rest_.dtype, element));
  }

  /// Walks a few rows of the vector factor at a time, from end to end. The chains wait in scratch between those runs.
  void multiply_in_short_runs(std::int64_t height, std::int64_t width, const Index& chains_done, Block& block) {
    Stage add{.axes = {rest_.rows, rest_.columns}, .name = rest_.name + "/chains"};
    const Access total =
        std::exchange(result_, add_block(rest_.rows, height, rest_.columns, width, "holds the chains of a product"));
    const ValueId earlier = so_far(add.body, total, chains_done);
    add.outputs = {{total, add.body.apply(Op::Add, earlier, add.body.load(rest_.dtype, result_))}};
    Block runs;
    const Index runs_done = cut_depth(blocking_.run_length, runs);
    runs.statements.emplace_back(multiply(runs_done, std::nullopt));
    block.statements.emplace_back(std::move(runs));
    block.statements.emplace_back(schedule_stage(std::move(add), staging_, target_, chooser_));
  }

  /// The multiply-adds of each patch. Unless `runs_done` is 0, they start from the partial sums that the last run left
  /// in `result_`. Given `chains_done`, each finished sum is added to `result_`; without, it replaces what is there.
  Sweep multiply(const Index& runs_done, const std::optional<Index>& chains_done) {
    const Variable patch = staging_.new_variable();
    Sweep sweep{{pieces_of(patch, rest_.rows.extent, blocking_.patch_rows), rest_.columns},
                {},
                {},
                Fold{rest_.depth},
                rest_.lanes,
                blocking_.patch_vectors};
    if (panels_) sweep.loops.insert(sweep.loops.begin() + 1, *panels_);
    if (typical_length(rest_.depth) >= 4 * unrolled_steps &&
        rest_.vector.body.cost() + rest_.broadcast.body.cost() <= 4)
      sweep.fold->steps_at_once = unrolled_steps;
    Body& body = sweep.body;
    Fold& fold = *sweep.fold;
    const ValueId vector = body.append(rest_.vector.body, [](Access&) {})[rest_.vector.value];
    for (int row = 0; row < blocking_.patch_rows; ++row) {
      const auto in_row = [&](Access& access) { substitute(access, rest_.rows.variable, row_of(patch, row)); };
      Access element = result_;
      in_row(element);
      const ValueId broadcast = body.append(rest_.broadcast.body, in_row)[rest_.broadcast.value];
      const ValueId next = multiply_add(body, broadcast, vector, body.state(rest_.dtype, fold.states.size()));
      const ValueId start = runs_done == 0 ? absent : so_far(body, element, runs_done);
      ValueId total = fold.finish.state(rest_.dtype, fold.states.size());
      if (chains_done) total = fold.finish.apply(Op::Add, so_far(fold.finish, element, *chains_done), total);
      fold.states.push_back({rest_.dtype, 0, next, next, absent, false, start});
      sweep.stores.push_back({std::move(element), total});
    }
    return sweep;
  }

  Product rest_;  ///< What is left to do within the loops so far.
  Access result_;
  Staging& staging_;
  const runtime::Target& target_;
  Chooser& chooser_;
  Blocking blocking_;
  std::optional<Loop> panels_;
};

}  // namespace

Block schedule_product(const Stage& stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  const ProductAxes axes = find_product_axes(stage, target);
  return ProductScheduler(take_apart(stage, axes, staging, target), stage.outputs[0].access, staging, target, chooser)
      .run(batch_loops(stage, axes));
}

}  // namespace weft::codegen
