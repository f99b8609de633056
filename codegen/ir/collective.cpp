#include "codegen/ir/collective.hpp"

#include <fmt/format.h>

namespace weft::codegen {
namespace {

std::vector<ArrayId> arrays_of(const SortedItems& items) {
  return {items.keys.array, items.shared_keys, items.shared_positions};
}

CollectiveParts parts_of(const TensorProduct& product) {
  const auto& [left, right] = product.factors;
  return {"dot",
          fmt::format("{} by {} on tensor cores", product.tile_rows, product.tile_columns),
          {product.rows, product.columns, product.depth},
          {left.value, right.value},
          {left.slabs, right.slabs}};
}

CollectiveParts parts_of(const Attention& attention) {
  return {"attention",
          fmt::format("in one pass, {} keys at a time; acc0 is the dot of the first two", attention.slab_keys),
          {attention.rows, attention.columns, attention.keys, attention.depth},
          {attention.query.value, attention.key.value, attention.score, attention.value.value},
          {attention.query.slabs, attention.key.slabs, attention.value.slabs}};
}

CollectiveParts parts_of(const SortPieces& sort) {
  return {"argsort", "in shared memory", {sort.rows, sort.along}, {sort.key}, arrays_of(sort.items)};
}

CollectiveParts parts_of(const MergeRuns& merge) {
  return {"merge", "the sorted runs, in pairs", {}, {}, arrays_of(merge.items)};
}

}  // namespace

CollectiveParts parts_of(const Collective& collective) {
  return std::visit([](const auto& method) { return parts_of(method); }, collective.method);
}

}  // namespace weft::codegen
