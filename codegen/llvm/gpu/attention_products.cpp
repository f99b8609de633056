#include "codegen/llvm/gpu/attention_products.hpp"

#include "codegen/ir/gpu_limits.hpp"

namespace weft::codegen::gpu {
namespace {

constexpr int floats_in_a_chunk = 4;
/// The threads that share a row.
constexpr int quad = 4;

int rounded_up(const Loop& loop, int multiple) { return static_cast<int>(round_up(loop.extent, multiple).estimate()); }

}  // namespace

AttentionProducts::AttentionProducts(KernelContext& context, const Collective& step, const Attention& attention)
    : query(context, step.body, attention.query, attention.rows, attention.depth),
      key(context, step.body, attention.key, attention.keys, attention.depth),
      value(context, step.body, attention.value, attention.columns, attention.keys),
      rows(attention.tile_rows * warp_threads / context.threads()),
      columns(static_cast<int>(round_up(attention.columns.extent.upper_bound().value_or(0), fragment_rows).estimate())),
      first_row(context.thread().narrow() / warp_threads * rows),
      context_(context),
      attention_(attention) {}

Sums AttentionProducts::no_results() const {
  return {rows / fragment_rows, columns / fragment_columns, context_.constant(DType::Float32, 0)};
}

Sums AttentionProducts::dots(Int slab) const {
  Sums sums(rows / fragment_rows, attention_.slab_keys / fragment_columns, context_.constant(DType::Float32, 0));
  if (!is_half(key.dtype())) return float_dots(std::move(sums), slab);
  constexpr int step_length = fragment_depth_bytes / 2;
  const Int zero = context_.of(0).narrow();
  for (int step = 0; step * step_length < rounded_up(attention_.depth, step_length); ++step) {
    const Values left = load_fragments(context_, query, attention_.query, Role::Rows, zero, first_row, rows, step);
    const Values right =
        load_fragments(context_, key, attention_.key, Role::Columns, slab, zero, attention_.slab_keys, step);
    multiply_fragments(context_, sums, left, query.dtype(), right, key.dtype());
  }
  return sums;
}

void AttentionProducts::add_values(Sums& results, Sums& weights, Int slab) const {
  if (!is_half(value.dtype())) return add_float_values(results, weights, slab);
  for (int step = 0; step * fragment_depth_bytes / 2 < attention_.slab_keys; ++step) {
    const Values right =
        load_fragments(context_, value, attention_.value, Role::Columns, slab, context_.of(0).narrow(), columns, step);
    multiply_fragments(context_, results, to_fragments(context_, weights, value.dtype(), step), value.dtype(), right,
                       value.dtype());
  }
}

Int AttentionProducts::column_of(int column) const {
  if (is_half(value.dtype())) return Sums::column_of(context_, column);
  return context_.lane() % quad * floats_in_a_chunk +
         (column / floats_in_a_chunk * quad * floats_in_a_chunk + column % floats_in_a_chunk);
}

Values AttentionProducts::chunk_at(llvm::Value* address) const {
  return context_.load_run(address, DType::Float32, floats_in_a_chunk);
}

llvm::Value* AttentionProducts::multiply_add(llvm::Value* a, llvm::Value* b, llvm::Value* c) const {
  return context_.builder.CreateIntrinsic(a->getType(), llvm::Intrinsic::fma, {a, b, c});
}

Sums AttentionProducts::float_dots(Sums sums, Int slab) const {
  const auto add_chunk = [&](llvm::Value* done, const Values& now) {
    const Int byte = context_.of(done).narrow();
    sums.values = now;
    std::vector<Values> queries;
    for (int row = 0; row < sums.rows; ++row)
      queries.push_back(
          chunk_at(query.address(context_.of(0).narrow(), first_row + Sums::row_of(context_, 0), byte, 8 * row)));
    for (int column = 0; column < sums.columns; ++column) {
      const Values keys =
          chunk_at(key.address(slab, Sums::column_of(context_, column % 2), byte, column / 2 * fragment_columns));
      for (int i = 0; i < floats_in_a_chunk; ++i) {
        for (int row = 0; row < sums.rows; ++row)
          sums.at(row, column) = multiply_add(queries[row][i], keys[i], sums.at(row, column));
      }
    }
    return sums.values;
  };
  const int bytes = rounded_up(attention_.depth, floats_in_a_chunk) * size_of(DType::Float32);
  sums.values = context_.loop(context_.integer(0), context_.integer(bytes), widest_load_bytes, sums.values, add_chunk);
  return sums;
}

// The threads that share a row take turns to hand round their weights.
void AttentionProducts::add_float_values(Sums& results, Sums& weights, Int slab) const {
  const auto add_those_of = [&](llvm::Value* turn, const Values& now) {
    const Int giver = context_.of(turn).narrow();
    results.values = now;
    for (int own = 0; own < weights.columns; ++own) {
      Values given;
      for (int row = 0; row < results.rows; ++row)
        given.push_back(
            context_.shuffle(KernelContext::Shuffle::From, weights.at(row, own), (context_.lane() & -quad) + giver));
      for (int column = 0; column < results.columns; column += floats_in_a_chunk) {
        const Values values = chunk_at(
            value.address(slab, giver * 2 + own % 2, column_of(0) * 4, own / 2 * fragment_columns, column * quad * 4));
        for (int i = 0; i < floats_in_a_chunk; ++i) {
          for (int row = 0; row < results.rows; ++row)
            results.at(row, column + i) = multiply_add(given[row], values[i], results.at(row, column + i));
        }
      }
    }
    return results.values;
  };
  results.values = context_.loop(context_.integer(0), context_.integer(quad), 1, results.values, add_those_of);
}

}  // namespace weft::codegen::gpu
