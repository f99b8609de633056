#include "frontend/expression/sorting/sets_on_gpu.hpp"

#include <vector>

#include <weft/eval.hpp>
#include <weft/manipulation.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/indexing/ranks.hpp"
#include "frontend/expression/primitives.hpp"

namespace weft::detail {
namespace {

NodeRef ascending_order(const NodeRef& keys) { return make_argsort(keys, 0, Descending(false)); }

/// NumPy's order: by the real part and then the imaginary, and those with a NaN last.
NodeRef complex_order(const NodeRef& z) {
  const NodeRef real = compose(Op::Real, {z});
  const NodeRef imaginary = compose(Op::Imag, {z});
  const auto count_nan = [](const NodeRef& part) { return convert(compose(Op::IsNan, {part}), DType::UInt8); };
  const NodeRef nans = compose(Op::Add, {compose(Op::Multiply, {count_nan(real), 2}), count_nan(imaginary)});
  NodeRef order = ascending_order(imaginary);
  for (const NodeRef& keys : {real, nans}) order = read_at(order, ascending_order(read_at(keys, order)));
  return order;
}

struct Sorted {
  NodeRef elements;
  NodeRef order;  ///< Null unless it was needed.
};

Sorted sort_now(const NodeRef& vector, bool needs_order, Site site) {
  if (!needs_order && !is_complex(vector->dtype))
    return {evaluate_as(vector->dtype, make_sort(vector, 0, Descending(false)), site), {}};
  const NodeRef order = is_complex(vector->dtype) ? complex_order(vector) : ascending_order(vector);
  const std::vector<NodeRef> stored = evaluate_all({read_at(vector, order), order}, site);
  return {stored[0], stored[1]};
}

/// Whether each element differs from the one before it. The first does.
NodeRef starts_run(const NodeRef& sorted) {
  const std::int64_t pairs = sorted->layout->size - 1;
  const NodeRef differs = compose(Op::NotEqual, {slice_axis(sorted, 0, 1, pairs), slice_axis(sorted, 0, 0, pairs)});
  return pad_axis(differs, 0, 1, 0, one_of(DType::Bool));
}

/// The run of each element, in the order before the sort.
NodeRef runs_of_elements(const Ranks& ranks, const NodeRef& order) {
  const Shape& shape = order->layout->shape;
  // No position repeats, so adding to zeros sets each. That takes a GPU one pass, and setting three.
  return make_scatter(runtime::Update::Add, broadcast_zero(DType::Int64, shape), map_into_vector(shape), {&order, 1},
                      compose(Op::Subtract, {ranks.all(), 1}));
}

}  // namespace

UniqueAll<NodeRef> unique_on_gpu(const NodeRef& x, UniqueParts parts, Site site) {
  const Sorted sorted = sort_now(flattened(x), parts.indices || parts.inverse_indices, site);
  const Ranks ranks(starts_run(sorted.elements), site);
  const std::int64_t count = ranks.total();
  const NodeRef bounds = ranks.positions(count + 1);
  const NodeRef starts = slice_axis(bounds, 0, 0, count);

  std::vector<NodeRef> results = {read_at(sorted.elements, starts)};
  if (parts.indices) results.push_back(read_at(sorted.order, starts));
  if (parts.inverse_indices) results.push_back(reshape_node(runs_of_elements(ranks, sorted.order), x->layout->shape));
  if (parts.counts) results.push_back(compose(Op::Subtract, {slice_axis(bounds, 0, 1, count), starts}));
  results = evaluate_all(results, site);

  auto next = results.begin() + 1;
  const auto take_if = [&](bool is_wanted) {
    return is_wanted ? Tensor<std::int64_t>(*next++) : Tensor<std::int64_t>();
  };
  return {results[0], take_if(parts.indices), take_if(parts.inverse_indices), take_if(parts.counts)};
}

}  // namespace weft::detail
