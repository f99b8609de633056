// Reductions along the split axis. Where the order cannot change a bit, each process reduces its part, and those
// results are joined. Otherwise see ordered_sums.hpp.

#include <algorithm>

#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"
#include "graph/reduction_order.hpp"
#include "mpi/barriers.hpp"
#include "mpi/operands.hpp"
#include "mpi/ordered_sums.hpp"
#include "mpi/thresholds.hpp"
#include "mpi/write.hpp"

namespace weft::mpi {
namespace {

using detail::compose;
using detail::Op;
using detail::reduce_axis;
using runtime::Reducer;

/// The value of each process's extreme, and its position or label. The first of equals still wins.
NodeRef find_across(const Job& job, Reducer reducer, const Nodes& inputs, const Division& work, const Shape& shape) {
  Operands operands = fetched(job, inputs, work);
  const NodeRef values = new_partials(job, inputs[0]->dtype, shape, work);
  const NodeRef labels = new_partials(job, DType::Int64, shape, work);
  if (const std::optional<Box> own = work.of(job.rank())) {
    const NodeRef x = operands.part(inputs[0], *own);
    const NodeRef found = inputs.size() > 1
                              ? reduce_axis(reducer, x, work.axis, operands.part(inputs[1], *own))
                              : compose(Op::Add, {reduce_axis(reducer, x, work.axis), own->start[work.axis]});
    const Task tasks[] = {
        {reduce_axis(reducer == Reducer::ArgMin ? Reducer::Min : Reducer::Max, x, work.axis), own_elements(values)},
        {found, own_elements(labels)}};
    job.run(tasks);
  }
  return totals_of(job, reduce_axis(reducer, values, 0, labels), *values);
}

NodeRef reduce_in_any_order(const Job& job, Reducer reducer, const Nodes& inputs, const Division& work,
                            const Shape& shape) {
  Operands operands = fetched(job, inputs, work);
  const NodeRef partials = new_partials(job, inputs[0]->dtype, shape, work);
  if (const std::optional<Box> own = work.of(job.rank())) {
    const NodeRef x = operands.part(inputs[0], *own);
    job.run(reducer == Reducer::Dot ? detail::make_dot(x, operands.part(inputs[1], *own), work.axis)
                                    : reduce_axis(reducer, x, work.axis),
            own_elements(partials));
  }
  return totals_of(job, reduce_axis(reducer == Reducer::Dot ? Reducer::Sum : reducer, partials, 0), *partials);
}

}  // namespace

NodeRef new_partials(const Job& job, DType dtype, const Shape& row, const Division& work) {
  const std::vector<int> holders = work.holders_in_order();
  Division division{Box::whole(row).with_new(0, {0, std::ssize(holders)}).shape, 0, std::vector<Range>(job.size())};
  for (std::int64_t place = 0; const int holder : holders) {
    division.ranges[holder] = {place, place + 1};
    ++place;
  }
  return job.new_array(dtype, std::move(division));
}

Division division_for_totals(const Job& job, const Node& partials) {
  const Shape shape = Box::whole(partials.layout->shape).without(0).shape;
  if (Box::whole(shape).size() == 1 || bytes_of(partials) <= thresholds.small_bytes) return Division::everywhere(shape);
  const bool has_rows = shape[0] >= job.size();
  return Division::even(shape, has_rows ? 0 : std::ranges::max_element(shape) - shape.begin(), job.size());
}

NodeRef totals_of(const Job& job, const NodeRef& joined, const Node& partials) {
  return replicated_if_small(job, written(job, joined, division_for_totals(job, partials)));
}

NodeRef replicated_if_small(const Job& job, const NodeRef& array) {
  return bytes_of(*array) <= thresholds.small_bytes ? replicated_copy(job, array) : array;
}

NodeRef reduce_across(const Barrier& reduce) {
  const auto attributes = runtime::attributes_of<kind::Reduce>(reduce.node);
  const Reducer reducer = attributes.reducer;
  const Nodes inputs = reduce.inputs_from(0);
  const bool is_second = reduce.spreads.of(*inputs[0]).axis != attributes.axis;
  const Division work =
      reduce.spreads.of(*inputs[is_second ? 1 : 0]).division(inputs[0]->layout->shape, reduce.job.size());
  const Shape& shape = reduce.node.layout->shape;
  const DType dtype = inputs[0]->dtype;
  if (finds_position(reducer)) return find_across(reduce.job, reducer, inputs, work, shape);
  if (is_complex(dtype)) {
    const auto sum_of = [&](Op part) {
      return reduce_in_order(reduce.job, reducer, {compose(part, {inputs[0]})}, work);
    };
    const NodeRef real = sum_of(Op::Real);
    return compose(Op::Complex, {real, sum_of(Op::Imag)});
  }
  if (graph::is_order_sensitive(reducer == Reducer::Dot ? Reducer::Sum : reducer, dtype))
    return reduce_in_order(reduce.job, reducer, inputs, work);
  return reduce_in_any_order(reduce.job, reducer, inputs, work, shape);
}

}  // namespace weft::mpi
