#include <array>
#include <string_view>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/scan.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/reducing/statistic.hpp"

namespace weft::detail {
namespace {

/// As in NumPy, rank 0 counts as a vector of one element.
NodeRef at_least_a_vector(const Argument& x) { return x.layout->shape.empty() ? flattened(x) : to_node(x); }

}  // namespace

NodeRef scan_node(Statistic statistic, const Argument& x, Bound axis, IncludeInitial initial) {
  const bool is_sum = statistic == Statistic::Sum;
  const std::string_view caller = is_sum ? "cumulative_sum" : "cumulative_prod";
  if (!axis.given && x.layout->shape.size() > 1) {
    throw ShapeError(
        fmt::format("{}: shape {} has several axes, so one must be named; to run through them all, use ravel", caller,
                    to_string(x.layout->shape)));
  }
  const DType dtype = scan_dtype(x.dtype());
  const NodeRef values = convert(at_least_a_vector(x), dtype);
  const std::size_t position = runtime::resolve_axis(caller, axis.value, values->layout->shape);
  NodeRef running = !is_sum && is_complex(dtype)
                        ? complex_products(values, position)
                        : make_scan(is_sum ? runtime::Reducer::Sum : runtime::Reducer::Prod, values, position);
  if (!initial.value) return running;
  const NodeRef first = slab_beside(running, position, 1, is_sum ? zero_of(dtype) : one_of(dtype));
  return join(caller, std::array{first, running}, position);
}

MaskedNodes scan_node(Statistic statistic, const MaskedNodes& x, Bound axis, IncludeInitial initial) {
  const NodeRef present = compose(Op::Where, {x.mask, statistic == Statistic::Prod, x.values});
  NodeRef running = scan_node(statistic, present, axis, initial);
  NodeRef mask = at_least_a_vector(x.mask);
  if (initial.value) {
    mask = pad_axis(mask, runtime::resolve_axis("", axis.value, mask->layout->shape), 1, 0, zero_of(DType::Bool));
  }
  return {std::move(running), std::move(mask)};
}

}  // namespace weft::detail
