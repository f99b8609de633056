#include "runtime/expression/indexing/ranks.hpp"

#include <weft/eval.hpp>
#include <weft/manipulation.hpp>
#include <weft/sorting.hpp>

#include "runtime/expression/along_axis.hpp"
#include "runtime/expression/compose.hpp"
#include "runtime/expression/creating/sequence.hpp"
#include "runtime/expression/primitives.hpp"

namespace weft::detail {
namespace {

using runtime::Reducer;

/// A GPU scans each row with one block of threads, so a longer vector is cut into rows of this length.
constexpr std::int64_t row_length = 4096;

NodeRef running_count(const NodeRef& flags) {
  const std::int64_t size = flags->layout->size;
  if (size <= row_length) return make_scan(Reducer::Sum, convert(flags, DType::Int64), 0);
  const std::int64_t rows = (size - 1) / row_length + 1;
  const NodeRef padded = pad_axis(flags, 0, 0, rows * row_length - size, zero_of(DType::Bool));
  const NodeRef within = make_scan(Reducer::Sum, convert(reshape_node(padded, {rows, row_length}), DType::Int64), 1);
  const NodeRef totals = slice_axis(within, 1, row_length - 1, 1);
  const NodeRef before = compose(Op::Subtract, {make_scan(Reducer::Sum, totals, 0), totals});
  return slice_axis(flattened(compose(Op::Add, {within, before})), 0, 0, size);
}

}  // namespace

Ranks::Ranks(const NodeRef& flags, Site site)
    : ranks_(evaluate_as(DType::Int64, running_count(flags), site)),
      total_(item(Lazy<std::int64_t>(slice_axis(ranks_, 0, flags->layout->size - 1, 1)), site)) {}

NodeRef Ranks::positions(std::int64_t count) const {
  return make_search(ranks_, make_iota(count), Side::right, nullptr);
}

}  // namespace weft::detail
