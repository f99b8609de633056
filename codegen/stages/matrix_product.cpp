#include "codegen/stages/matrix_product.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace weft::codegen {
namespace {

/// Shorter columns take in the next axis, though the vector factor must then be copied, if this many rows share that.
constexpr double long_columns = 128, rows_that_repay_a_copy = 8;
/// An inner axis of a side stays whole in every tile, up to this many positions.
constexpr double most_uncut_lines = 64;

double length_of(const Stage& stage, std::span<const int> axes) {
  double length = 1;
  for (const int axis : axes) length *= typical_length(stage.axes[axis]);
  return length;
}

Factor factor_of(const Stage& stage, ValueId value) {
  Factor factor;
  factor.value = factor.body.take(stage.body, value);
  return factor;
}

/// Each remainder is a difference of two quotients, so an offset that walks the axes as one run keeps none.
Loop merged(const Stage& stage, const std::vector<int>& axes, Product& product) {
  if (axes.empty()) return make_loop(absent, 1);
  Loop all = stage.axes[axes.back()];
  const Index flat = Index::variable(all.variable);
  Index inner = 1;
  for (const int axis : std::views::reverse(axes)) {
    const Loop& loop = stage.axes[axis];
    const Index outer = axis == axes.front() ? 0 : flat / (inner * loop.extent) * loop.extent;
    product.substitute(loop.variable, flat / inner - outer);
    inner *= loop.extent;
    if (axis != axes.back()) all = joined_loop(loop, all);
  }
  return all;
}

/// Shares out what a whole side wants among its axes.
void add_side(const Stage& stage, const std::vector<int>& axes, const ProductTile::Axis& side, ProductTile& tile) {
  std::int64_t inner = 1;
  for (const int axis : std::views::reverse(axes)) {
    const Loop& loop = stage.axes[axis];
    const auto length = static_cast<std::int64_t>(typical_length(loop));
    const std::int64_t ideal = std::max<std::int64_t>(side.ideal / inner, 1);
    if (axis != axes.front() && length <= ideal) {
      const std::int64_t whole = loop.extent.constant() ? length : 2 * length;
      const bool stays_whole = static_cast<double>(inner * length) <= most_uncut_lines;
      tile.axes.push_back({axis, stays_whole ? whole : (side.least + inner - 1) / inner, whole, length, 0});
    } else {
      tile.axes.push_back({axis, (side.least + inner - 1) / inner, ideal, inner == 1 ? side.multiple : 1,
                           side.overhead / static_cast<double>(inner)});
    }
    inner = std::min(inner * std::min(length, side.ideal), side.ideal);
  }
}

}  // namespace

ProductSides sides_of(const Stage& stage) {
  const Output& output = stage.outputs[0];
  const auto step_of = [&](int axis) {
    const std::optional<Index> stride = output.access.offset.stride(stage.axes[axis].variable);
    return stride ? std::abs(stride->estimate()) : INFINITY;
  };
  ProductSides sides;
  for (int axis = 0; axis < std::ssize(stage.axes); ++axis) {
    const Variable variable = stage.axes[axis].variable;
    const std::vector<bool> varies = stage.body.dependents_of(variable);
    const bool is_batch = (varies[output.value] && varies[output.second]) || stage.axes[axis].extent == 1 ||
                          stage.reduced->loop.extent.depends_on(variable);
    (is_batch ? sides.batches : varies[output.value] ? sides.rows : sides.columns).push_back(axis);
  }
  for (std::vector<int>* const side : {&sides.rows, &sides.columns})
    std::ranges::stable_sort(*side, std::greater(), step_of);
  const bool merges = length_of(stage, sides.rows) >= rows_that_repay_a_copy;
  const auto length = [&](int axis) { return typical_length(stage.axes[axis]); };
  if (!merges && !sides.columns.empty() && length(sides.columns.back()) < rows_that_repay_a_copy)
    std::iter_swap(std::ranges::max_element(sides.columns, {}, length), sides.columns.end() - 1);
  while (sides.columns.size() > 1 &&
         (!merges || length_of(stage, std::span(sides.columns).subspan(1)) >= long_columns)) {
    sides.batches.push_back(sides.columns.front());
    sides.columns.erase(sides.columns.begin());
  }
  std::ranges::sort(sides.batches);
  return sides;
}

void Product::substitute(Variable variable, const Index& replacement) {
  const auto change = [&](Access& access) { codegen::substitute(access, variable, replacement); };
  for (Factor* const factor : {&broadcast, &vector, needed ? &*needed : nullptr}) {
    if (factor == nullptr) continue;
    Factor changed;
    changed.value = changed.body.append(factor->body, change)[factor->value];
    *factor = std::move(changed);
  }
  change(result);
}

Product product_of(const Stage& stage, const runtime::Target& target) {
  const Output& output = stage.outputs[0];
  const ProductSides sides = sides_of(stage);
  Product product{.dtype = dtype_of_product(stage),
                  .lanes = sides.columns.empty() ? 1 : lanes_of_product(stage, target),
                  .rows = {},
                  .columns = {},
                  .depth = stage.reduced->loop,
                  .broadcast = factor_of(stage, output.value),
                  .vector = factor_of(stage, output.second),
                  .result = output.access,
                  .is_sparse = stage.reduced->method == graph::DotMethod::SparseChains,
                  .name = stage.name};
  if (output.needed != absent) product.needed = factor_of(stage, output.needed);
  product.rows = merged(stage, sides.rows, product);
  product.columns = merged(stage, sides.columns, product);
  return product;
}

int uneven_blocks_of(const Stage& stage) {
  constexpr std::int64_t few_blocks = 4;
  const Loop& depth = stage.reduced->loop;
  if (depth.lengths.empty() || 4 * std::ranges::min(depth.lengths) > 3 * std::ranges::max(depth.lengths)) return absent;
  const auto blocks = std::ranges::find_if(stage.axes, [&](const Loop& axis) {
    return depth.extent.depends_on(axis.variable) && axis.extent.constant().value_or(INT64_MAX) <= few_blocks;
  });
  return blocks != stage.axes.end() ? static_cast<int>(blocks - stage.axes.begin()) : absent;
}

ProductTile product_tile(const Stage& stage, const runtime::Target& target) {
  const ProductSides sides = sides_of(stage);
  const std::int64_t lanes = lanes_of_product(stage, target);
  const std::int64_t columns = block_row_bytes / size_of(dtype_of_product(stage));
  ProductTile tile;
  // With few rows the vector factor streams from memory, which long runs do best.
  if (length_of(stage, sides.rows) <= fewest_rows_to_copy_for) {
    add_side(stage, sides.rows, {absent, 16, 16, 1, 0}, tile);
    add_side(stage, sides.columns, {absent, 8 * lanes, 8 * columns, 8 * lanes, 0}, tile);
  } else {
    add_side(stage, sides.rows, {absent, 48, rows_of_a_tile, 6, 12}, tile);
    add_side(stage, sides.columns, {absent, 4 * lanes, columns, 4 * lanes, 8}, tile);
  }
  return tile;
}

}  // namespace weft::codegen
