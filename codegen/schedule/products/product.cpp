#include "codegen/schedule/products/product.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "codegen/schedule/cut_runs.hpp"
#include "codegen/schedule/products/product_loops.hpp"
#include "codegen/schedule/schedule_stage.hpp"
#include "graph/reduction_order.hpp"

namespace weft::codegen {
namespace {

/// Steps along the reduced axis that share one round of the loop's own instructions.
constexpr int unrolled_steps = 4;
constexpr int costliest_unrolled_step = 8;

/// The element, or zero if nothing has been stored there yet.
ValueId so_far(Body& body, DType dtype, const Access& element, const Index& stores_done) {
  const ValueId zero = body.constant(dtype, 0);
  return stores_done == 0 ? zero
                          : body.apply(Op::Where, body.is_below(stores_done, 1), zero, body.load(dtype, element));
}

}  // namespace

ProductLoops::ProductLoops(Product product, Staging& staging, const runtime::Target& target, Chooser& chooser)
    : rest_(std::move(product)),
      staging_(staging),
      target_(target),
      chooser_(chooser),
      words_(words_for(rest_, target)),
      whole_depth_(rest_.depth) {
  for (Loop* const side : {&rest_.rows, &rest_.columns}) {
    if (side->variable == absent) side->variable = staging.new_variable();
  }
  if (words_ && !chooser.choose_whether(rest_.name + ".words", true)) words_.reset();
  if (words_) narrow_factors(rest_, *words_, target);
  blocking_ = choose_blocking(rest_, words_, staging.arrays, target, chooser);
}

Block ProductLoops::run(std::vector<Loop> batches) && {
  Block tables;
  if (!blocking_.copies_broadcast || blocking_.is_broadcast_transposed) tabulate(rest_.broadcast, rest_.rows, tables);
  if (!blocking_.copies_vector || !blocking_.is_vector_transposed) tabulate(rest_.vector, rest_.columns, tables);
  const auto changes_tables = [&](const Loop& batch) {
    return rest_.depth.extent.depends_on(batch.variable) ||
           std::ranges::any_of(tabulated_, [&](const Index& offset) { return offset.depends_on(batch.variable); });
  };
  const auto others =
      tabulated_.empty() ? std::ranges::subrange(batches) : std::ranges::stable_partition(batches, changes_tables);
  tables.loops.assign(batches.begin(), others.begin());
  Block blocks = multiply_blocks();
  blocks.loops.insert(blocks.loops.begin(), others.begin(), others.end());
  if (tables.statements.empty()) return blocks;
  tables.statements.emplace_back(std::move(blocks));
  return tables;
}

// A result that is not contiguous along the columns is summed in scratch, and then copied.
Block ProductLoops::multiply_blocks() {
  Block outer;
  const bool is_direct = rest_.lanes == 1 || rest_.result.offset.stride(rest_.columns.variable) == Index(1);
  if (!is_direct && blocking_.width == 0) blocking_.width = block_row_bytes / size_of(rest_.dtype);
  const std::int64_t width = blocking_.width > 0 ? cut(rest_.columns, blocking_.width, outer.loops) : 0;
  Stage copy_out{.axes = {}, .name = rest_.name + "/result"};
  if (!is_direct) {
    const DType dtype = staging_.arrays[rest_.result.array].dtype;
    const std::int64_t height =
        cut(rest_.rows, rows_of_a_tile * std::clamp<std::int64_t>(block_row_bytes / size_of(dtype) / width, 1, 2),
            outer.loops);
    const Access result = std::exchange(
        rest_.result, add_block(dtype, rest_.rows, height, rest_.columns, width, "holds a block of a product's sums"));
    copy_out.axes = {rest_.rows, rest_.columns};
    copy_out.outputs = {{result, copy_out.body.load(dtype, rest_.result)}};
  }
  Block slabs;
  const Index slabs_before = cut_depth(blocking_.slab, slabs.loops);
  const std::int64_t depth = rest_.depth.lengths.empty() ? blocking_.slab : std::ranges::max(rest_.depth.lengths);
  if (blocking_.copies_vector) {
    next_block_ = find_next_block(slabs_before, depth, width);
    slabs.statements.emplace_back(copy_in_panels(depth, width));
  }
  multiply_rows(width, depth, slabs_before * (words_ ? 1 : blocking_.slab / graph::dot_chain_length), slabs);
  outer.statements.emplace_back(std::move(slabs));
  if (!is_direct) outer.statements.emplace_back(schedule_in_runs(std::move(copy_out), staging_, target_, chooser_));
  return outer;
}

void ProductLoops::multiply_rows(std::int64_t width, std::int64_t depth, const Index& chains_before, Block& block) {
  const bool skips_zeros = rest_.is_sparse && is_float(rest_.dtype) && blocking_.copies_broadcast &&
                           blocking_.run_length == 0 && typical_length(rest_.rows) > fewest_rows_to_copy_for;
  if (skips_zeros) {
    std::vector<Loop> columns = {rest_.columns};
    if (panels_) columns.insert(columns.begin(), *panels_);
    largest_vector_ = largest_bits(rest_.vector, rest_.depth, columns, block);
  }
  Block rows;
  const std::int64_t height = blocking_.height > 0 ? cut(rest_.rows, blocking_.height, rows.loops) : 0;
  if (blocking_.copies_broadcast) copy_broadcast(height, depth, rows);
  if (skips_zeros) {
    const bool is_transposed = blocking_.is_broadcast_transposed;
    largest_broadcast_ = largest_bits(rest_.broadcast, is_transposed ? rest_.depth : rest_.rows,
                                      {is_transposed ? rest_.rows : rest_.depth}, rows);
  }
  if (words_) rest_.depth = depth_in_words();
  if (blocking_.run_length > 0) {
    multiply_in_short_runs(height, width, chains_before, rows);
  } else {
    std::vector<Loop> chains;
    const Index chains_done =
        chains_before + (depth > graph::dot_chain_length && !words_ ? cut_depth(graph::dot_chain_length, chains) : 0);
    Sweep sweep = multiply(std::move(chains), 0, chains_done);
    prefetch_next_block(sweep, rows.loops.empty() ? 0 : Index::variable(rows.loops[0].variable),
                        iterations_of(rows.loops).estimate());
    rows.statements.emplace_back(std::move(sweep));
  }
  block.statements.emplace_back(std::move(rows));
}

Index ProductLoops::cut_depth(std::int64_t length, std::vector<Loop>& pieces) {
  if (!rest_.depth.lengths.empty() && std::ranges::max(rest_.depth.lengths) <= length) return 0;
  cut_always(rest_.depth, length, pieces);
  return Index::variable(pieces.back().variable);
}

std::int64_t ProductLoops::cut(Loop& loop, std::int64_t length, std::vector<Loop>& pieces) {
  if (!loop.lengths.empty()) {
    const std::int64_t whole = std::ranges::max(loop.lengths);
    if (whole <= length + length / 8) return whole;
  }
  cut_always(loop, length, pieces);
  return length;
}

void ProductLoops::cut_always(Loop& loop, std::int64_t length, std::vector<Loop>& pieces) {
  const Variable piece = staging_.new_variable();
  pieces.push_back(pieces_of(piece, loop.extent, length));
  rest_.substitute(loop.variable, Index::variable(piece) * length + Index::variable(loop.variable));
  loop = piece_of(loop, piece, length);
}

// The last patch repeats the last row, and so stores the same values twice, rather than needing code of its own.
Index ProductLoops::row_of(Variable patch, int row) const {
  const Index position = Index::variable(patch) * blocking_.patch_rows + row;
  const bool is_even = !rest_.rows.lengths.empty() &&
                       std::ranges::all_of(rest_.rows.lengths,
                                           [this](std::int64_t length) { return length % blocking_.patch_rows == 0; });
  return is_even || row == 0 ? position : min(position, rest_.rows.extent - 1);
}

// Walks a few rows of the vector factor at a time, from end to end. The chains wait in scratch between those runs.
void ProductLoops::multiply_in_short_runs(std::int64_t height, std::int64_t width, const Index& chains_done,
                                          Block& block) {
  Stage add{.axes = {rest_.rows, rest_.columns}, .name = rest_.name + "/chains"};
  const Access total = std::exchange(
      rest_.result, add_block(rest_.dtype, rest_.rows, height, rest_.columns, width, "holds the chains of a product"));
  const ValueId earlier = so_far(add.body, rest_.dtype, total, chains_done);
  add.outputs = {{total, add.body.apply(Op::Add, earlier, add.body.load(rest_.dtype, rest_.result))}};
  Block runs;
  const Index runs_done = cut_depth(blocking_.run_length, runs.loops);
  runs.statements.emplace_back(multiply({}, runs_done, std::nullopt));
  block.statements.emplace_back(std::move(runs));
  block.statements.emplace_back(schedule_stage(std::move(add), staging_, target_, chooser_));
}

// The multiply-adds of each patch. Unless `runs_done` is 0, they start from the partial sums that the last run left in
// the result. Given `chains_done`, each finished sum is added to the result; without, it replaces what is there.
Sweep ProductLoops::multiply(std::vector<Loop> chains, const Index& runs_done,
                             const std::optional<Index>& chains_done) {
  const Variable patch = staging_.new_variable();
  Sweep sweep{std::move(chains), {}, {}, Fold{rest_.depth}, rest_.lanes, blocking_.patch_vectors};
  sweep.loops.insert(sweep.loops.begin(), pieces_of(patch, rest_.rows.extent, blocking_.patch_rows));
  if (panels_) sweep.loops.push_back(*panels_);
  sweep.loops.push_back(rest_.columns);
  if (typical_length(rest_.depth) >= 4 * unrolled_steps &&
      rest_.vector.body.cost() + rest_.broadcast.body.cost() <= costliest_unrolled_step)
    sweep.fold->steps_at_once = unrolled_steps;
  Body& body = sweep.body;
  Fold& fold = *sweep.fold;
  fold.guard = guard_of_patch(body, patch);
  const DType dtype = rest_.dtype, stored = staging_.arrays[rest_.result.array].dtype;
  const ValueId vector = body.append(rest_.vector.body, [](Access&) {})[rest_.vector.value];
  for (int row = 0; row < blocking_.patch_rows; ++row) {
    const auto in_row = [&](Access& access) { substitute(access, rest_.rows.variable, row_of(patch, row)); };
    Access element = rest_.result;
    in_row(element);
    const ValueId broadcast = body.append(rest_.broadcast.body, in_row)[rest_.broadcast.value];
    const ValueId state = body.state(dtype, fold.states.size());
    const ValueId next = words_ ? add_word_dot(body, *words_, broadcast, vector, state)
                         : is_float(dtype) && target_.has_fma()
                             ? body.apply(Op::Fma, broadcast, vector, state)
                             : body.apply(Op::Add, body.apply(Op::Multiply, broadcast, vector), state);
    ValueId start = runs_done == 0 ? absent : so_far(body, dtype, element, runs_done);
    if (std::optional<Access> total = row_totals_) {
      in_row(*total);
      start =
          body.apply(Op::Multiply, body.load(dtype, *total), body.constant(dtype, runtime::bits_of(-words_->shift)));
    }
    ValueId total = fold.finish.cast(fold.finish.state(dtype, fold.states.size()), stored);
    if (chains_done) total = fold.finish.apply(Op::Add, so_far(fold.finish, stored, element, *chains_done), total);
    fold.states.push_back({dtype, 0, next, next, absent, false, start});
    sweep.stores.push_back({std::move(element), total});
  }
  return sweep;
}

Block schedule_product(const Stage& stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  std::vector<Loop> batches;
  for (const int axis : sides_of(stage).batches) batches.push_back(stage.axes[axis]);
  return ProductLoops(product_of(stage, target), staging, target, chooser).run(std::move(batches));
}

}  // namespace weft::codegen
