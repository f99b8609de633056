#include "codegen/stages/product_costs.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "codegen/ir/quotients.hpp"

namespace weft::codegen {
namespace {

constexpr double cost_of_a_copied_vector = 2, cost_of_a_transposed_vector = 8;
constexpr double cost_of_a_run = 32, cost_of_a_single_element = 2.5;

double cost_of_walking(const Index& offset, const Loop& loop, int lanes) {
  const auto [step, run] = walk_of(offset, loop);
  if (step == 0 && run >= lanes) return 0;
  const bool has_runs = run < typical_length(loop);
  const bool is_periodic = has_runs && std::has_single_bit(static_cast<std::uint64_t>(run)) && run <= 2 * lanes;
  if (is_periodic && step <= 1 && period_for_spans(offset, loop.variable, lanes) > 0)
    return 2 * cost_of_a_copied_vector / lanes;
  if (step > widest_shuffled_stride) return cost_of_a_single_element;
  return (std::ceil(run / lanes) * std::max(step, 1.0) * cost_of_a_copied_vector + (has_runs ? cost_of_a_run : 0)) /
         run;
}

double cost_of_transposing(const Product& product) {
  // A block that is smaller than a vector would be moved an element at a time.
  if (std::min(typical_length(product.depth), typical_length(product.columns)) < product.lanes) return INFINITY;
  return cost_of_copying(product.vector, product.depth, product.lanes) +
         (cost_of_a_transposed_vector - cost_of_a_copied_vector) / product.lanes;
}

/// For each step along the depth.
double cost_of(const Product& product) {
  const double rows = typical_length(product.rows);
  const double columns = typical_length(product.columns);
  const double lanes = product.lanes;
  // A length that varies leaves half a vector idle on average, and the last ones go singly.
  const double vectors = product.lanes == 1                ? 1
                         : product.columns.lengths.empty() ? std::max(columns / lanes + 1, 1.0)
                                                           : std::ceil(columns / lanes);
  // A narrow or a low patch loads more for each multiply-add.
  double cost = rows * vectors * (1 + 0.3 / (vectors * vectors) + 1 / (rows * rows));
  if (product.lanes == 1) return cost + rows * (product.broadcast.body.cost() - 1) / 2;
  cost += std::min(cost_of_copying(product.vector, product.columns, product.lanes), cost_of_transposing(product)) *
          columns * std::ceil(rows / rows_of_a_tile);
  if (product.broadcast.plain_load() == nullptr) {
    cost += std::min(cost_of_copying(product.broadcast, product.depth, product.lanes),
                     cost_of_copying(product.broadcast, product.rows, product.lanes)) *
            rows * std::ceil(columns * size_of(product.dtype) / block_row_bytes);
  }
  if (product.result.offset.stride(product.columns.variable) == Index(1)) return cost;
  const double transposed =
      cost_of_walking(product.result.offset, product.rows, product.lanes) + cost_of_a_transposed_vector / lanes;
  // Near a tie, the result's own layout is the safer one.
  return 1.02 * cost + std::min(cost_of_walking(product.result.offset, product.columns, product.lanes), transposed) *
                           rows * columns / typical_length(product.depth);
}

}  // namespace

double cost_of_copying(const Factor& factor, const Loop& along, int lanes) {
  double cost = 0;
  double arithmetic = factor.body.cost();
  for (const Access& read : factor.body.loads()) {
    cost += cost_of_walking(read.offset, along, lanes);
    --arithmetic;
  }
  const double length = typical_length(along);
  return cost + (arithmetic / 2 + 1) * std::ceil(length / lanes) / length;
}

bool is_vector_transposed(const Product& product) {
  return cost_of_transposing(product) < cost_of_copying(product.vector, product.columns, product.lanes);
}

void choose_vector_factors(Staging& staging, const runtime::Target& target, Chooser& chooser) {
  for (Stage& stage : staging.stages) {
    if (stage.call || stage.recurrence || !is_dot(stage)) continue;
    Output& output = stage.outputs[0];
    const auto total_cost = [&] {
      double batches = 1;
      for (const int axis : sides_of(stage).batches) batches *= typical_length(stage.axes[axis]);
      return batches * cost_of(product_of(stage, target));
    };
    const double as_given = total_cost();
    std::swap(output.value, output.second);
    const bool is_sparse = stage.reduced->method == graph::DotMethod::SparseChains;
    const bool swaps = total_cost() * (is_sparse ? 1.5 : 1) < as_given;
    if (!chooser.choose_whether(stage.name + ".swap_factors", swaps)) std::swap(output.value, output.second);
  }
}

}  // namespace weft::codegen
