#pragma once

#include <functional>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen::gpu {

/// Adds to a body the element at a position of a row.
using RowElement = std::function<ValueId(Body&, const Index& row, const Index& position)>;

/// Rows whose keys are sorted, with the position that each came from.
struct SortedRows {
  [[nodiscard]] ValueId key(Body& body, const Index& row, const Index& rank) const;
  /// As a gathered position.
  [[nodiscard]] Index position(Body& body, const Index& row, const Index& rank) const;

  ArrayId keys, positions;
  DType key_dtype, position_dtype;
  Index length;
};

/// Adds the nests of a stable sort of unsigned keys. Only the first `wanted` of each row come out.
///
///     argsort(row)   =>   for each piece of 2,048 keys: sort it in shared memory
///                         until one run is left: merge the runs in pairs, in one launch
SortedRows sort_rows(const Index& rows, const Index& length, const Index& wanted, const RowElement& key,
                     Staging& staging, std::vector<Nest>& nests);

/// An unsigned integer in the order of runtime/calls/order.hpp.
[[nodiscard]] ValueId key_of(Body& body, ValueId element, bool is_descending);

/// Gives a sweep a fold whose state 0 counts the sorted keys below a key, or with `counts_equals` not above it.
void add_search(Sweep& sweep, const Index& length, const std::function<ValueId(const Index& position)>& sorted,
                ValueId key, bool counts_equals, Staging& staging);

/// The nests of a routine that sorts, selects or searches.
[[nodiscard]] std::vector<Nest> schedule_sorting(const Stage& routine, Staging& staging);

}  // namespace weft::codegen::gpu
