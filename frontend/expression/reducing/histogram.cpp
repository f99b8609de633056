#include <algorithm>
#include <cmath>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>

#include <fmt/format.h>

#include <weft/creation.hpp>
#include <weft/error.hpp>
#include <weft/eval.hpp>
#include <weft/histogram.hpp>
#include <weft/manipulation.hpp>
#include <weft/sorting.hpp>

#include "core/process/float_mode.hpp"
#include "core/storage/lineage_hook.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/primitives.hpp"
#include "frontend/expression/sorting/sorting.hpp"
#include "frontend/tape/tape.hpp"
#include "frontend/tensor/stored.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

void check_weights(std::string_view caller, const Argument& x, const Argument* weights) {
  if (weights == nullptr || weights->layout->shape == x.layout->shape) return;
  throw ShapeError(fmt::format("{}: the weights have shape {}, and the operand {}", caller,
                               to_string(weights->layout->shape), to_string(x.layout->shape)));
}

/// Where the operands live, of which some may be null. Throws DeviceError if they live apart.
Device device_of_all(std::initializer_list<const Argument*> operands) {
  std::optional<Device> home;
  for (const Argument* operand : operands) {
    if (operand != nullptr) home = runtime::common_home(home, runtime::home_of(*operand));
  }
  return home.value_or(Device::cpu());
}

std::uint64_t greatest_of(std::span<const std::uint64_t> bins) {
  std::uint64_t greatest = 0;
#pragma GCC unroll 4
  for (const std::uint64_t bin : bins) {
    // Soon rare, so a branch is quicker than waiting for each maximum in turn.
    if (__builtin_expect_with_probability(bin > greatest, 0, 0.9999)) greatest = bin;
  }
  return greatest;
}

/// One more than the greatest element of `dtype`. That is found as unsigned, so that it is a negative one if any is.
std::int64_t count_of_bins(std::uint64_t greatest, DType dtype) {
  if (greatest < INT64_MAX) return static_cast<std::int64_t>(greatest) + 1;
  if (is_signed(dtype) && greatest > INT64_MAX) {
    throw IndexError(fmt::format("bincount: the element {} is negative", static_cast<std::int64_t>(greatest)));
  }
  throw ShapeError(fmt::format("bincount: the size for the element {} overflows the limit of 63 bits", greatest));
}

NodeRef count_bins_on_gpu(const Argument& x, const Argument* weights, std::int64_t min_length, Device device,
                          Site site) {
  const DType dtype = weights != nullptr ? DType::Float64 : DType::Int64;
  if (x.layout->size == 0) return runtime::allocate_zeros_on(device, dtype, min_length);
  const NodeRef bins = to_node(x, DType::Int64);
  const Lazy<std::uint64_t> greatest(make_statistic(Statistic::Max, convert(bins, DType::UInt64), {}));
  const std::int64_t length = std::max(count_of_bins(item(greatest, site), x.dtype()), min_length);
  const NodeRef amounts = weights != nullptr ? to_node(*weights, dtype) : one_of(dtype);
  const runtime::IndexMap map = map_into_vector(x.layout->shape);
  return evaluate_as(dtype, make_scatter(runtime::Update::Add, broadcast_zero(dtype, length), map, {&bins, 1}, amounts),
                     site);
}

Bounds range_of(const NodeRef& x, Site site) {
  if (x->layout->size == 0) return {0, 1};
  const auto extreme = [&](Statistic statistic) {
    return Lazy<double>(convert(make_statistic(statistic, x, {}), DType::Float64));
  };
  const auto [low, high] = eval_each(site, extreme(Statistic::Min), extreme(Statistic::Max));
  Bounds range;
  range.low = item(low, site);
  range.high = item(high, site);
  return range;
}

/// Rounds as numpy.linspace does when it works in `T`.
template <class T, class Edge>
void space_evenly(std::span<Edge> edges, Bounds range) {
  const T margin = range.low == range.high ? 0.5 : 0;
  const T low = static_cast<T>(range.low) - margin;
  const T high = static_cast<T>(range.high) + margin;
  const T step = (high - low) / static_cast<T>(edges.size() - 1);
  for (std::size_t i = 0; i < edges.size(); ++i) edges[i] = static_cast<Edge>(static_cast<T>(i) * step + low);
  edges.back() = static_cast<Edge>(high);
}

template <class Edge>
NodeRef even_edges(NodeRef node, Bounds range) {
  const std::span edges = elements_in<Edge>(node);
  // NumPy works in the precision of the bounds, and those that it finds in the data have the data's.
  if (range.is_given) {
    space_evenly<double>(edges, range);
  } else {
    space_evenly<Edge>(edges, range);
  }
  const bool increases = std::ranges::adjacent_find(edges, std::not_fn(std::less())) == edges.end();
  if (increases && std::isfinite(edges.front()) && std::isfinite(edges.back())) return node;
  throw Error(fmt::format("histogram: the range [{}, {}] cannot be split into {} bins of {}", range.low, range.high,
                          edges.size() - 1, name_of(dtype_of<Edge>)));
}

NodeRef edge_at(const NodeRef& edges, std::int64_t position) {
  runtime::IndexMap map;
  map.axes[0].start = position;
  return runtime::remap(edges, map);
}

/// The bin of each element that is within the edges. Rounding can put the estimate one off, so the edges decide.
NodeRef find_even_bins(const NodeRef& x, const NodeRef& edges) {
  const std::int64_t bins = edges->layout->size - 1;
  const NodeRef low = convert(edge_at(edges, 0), DType::Float64);
  const NodeRef width = compose(Op::Subtract, {edge_at(edges, bins), low});
  const NodeRef scaled = compose(Op::Multiply, {compose(Op::Divide, {compose(Op::Subtract, {x, low}), width}), bins});
  // The nearest edge, which is that bin's left one or its right.
  const NodeRef rounded = convert(compose(Op::Add, {scaled, 0.5}), DType::Int64);
  const NodeRef nearest = compose(Op::Minimum, {compose(Op::Maximum, {rounded, 0}), bins});
  return compose(Op::Subtract, {nearest, compose(Op::Less, {x, read_at(edges, nearest)})});
}

/// The totals of the bins. `found` is each element's, or one past the last for an element on the last edge.
NodeRef add_to_bins(const NodeRef& x, const NodeRef& edges, const NodeRef& found, const Argument* weights) {
  const std::int64_t bins = edges->layout->size - 1;
  const DType result = weights != nullptr ? weight_dtype(weights->dtype()) : DType::Int64;
  // A narrow float would stop growing once a bin is large.
  const DType work = is_integer(result) ? result : result_type(result, DType::Float64);
  const NodeRef is_within = compose(Op::LogicalAnd, {compose(Op::GreaterEqual, {x, edge_at(edges, 0)}),
                                                     compose(Op::LessEqual, {x, edge_at(edges, bins)})});
  const NodeRef amounts =
      weights != nullptr ? compose(Op::Where, {is_within, to_node(*weights, work), 0}) : convert(is_within, work);
  const NodeRef positions = compose(Op::Minimum, {compose(Op::Maximum, {found, 0}), bins - 1});
  const runtime::IndexMap map = map_into_vector(x->layout->shape);
  return convert(make_scatter(runtime::Update::Add, broadcast_zero(work, bins), map, {&positions, 1}, amounts), result);
}

void check_edges(const NodeRef& edges, Site site) {
  const NodeRef wide = runtime::contiguous_elements(edges, DType::Float64, site);
  const std::span values = elements_in<double>(wide);
  if (values.size() < 2) {
    throw ShapeError(fmt::format("histogram: edges of shape {} make no bin", to_string(edges->layout->shape)));
  }
  const auto fall = std::ranges::adjacent_find(values, std::not_fn(std::less_equal()));
  if (fall == values.end()) return;
  throw Error(fmt::format("histogram: the edges must increase, but {} is followed by {}", fall[0], fall[1]));
}

}  // namespace

NodeRef count_bins(const Argument& x, const Argument* weights, std::int64_t min_length, Site site) {
  const runtime::StandardFloatMode mode;
  require_vector("bincount", "the operand", x);
  check_weights("bincount", x, weights);
  if (kind_of(x.dtype()) > Kind::Integer) {
    throw TypeError(fmt::format("bincount: the operand holds {}, not integers", name_of(x.dtype())));
  }
  if (weights != nullptr && !can_assign(weights->dtype(), DType::Float64)) {
    throw TypeError(fmt::format("bincount: the weights hold {}, not real numbers", name_of(weights->dtype())));
  }
  if (min_length < 0) throw ShapeError(fmt::format("bincount: the least length {} is negative", min_length));
  if (const Device device = device_of_all({&x, weights}); !device.is_cpu())
    return count_bins_on_gpu(x, weights, min_length, device, site);
  const NodeRef integers = runtime::contiguous_elements(x, DType::Int64, site);
  const std::span bins = elements_in<const std::uint64_t>(integers);
  const std::int64_t length = std::max(bins.empty() ? 0 : count_of_bins(greatest_of(bins), x.dtype()), min_length);
  NodeRef totals = allocate_zeros(weights != nullptr ? DType::Float64 : DType::Int64, length);
  if (weights == nullptr) {
    const std::span counts = elements_in<std::int64_t>(totals);
    for (const std::uint64_t bin : bins) ++counts[bin];
  } else if (tape::is_in_use() && tape::depends_on_tape(to_node(*weights))) {
    const runtime::IndexMap map = map_into_vector(x.layout->shape);
    evaluate_into(*totals,
                  make_scatter(runtime::Update::Add, totals, map, {&integers, 1}, to_node(*weights, DType::Float64)),
                  site);
  } else {
    const NodeRef reals = runtime::contiguous_elements(*weights, DType::Float64, site);
    const std::span amounts = elements_in<const double>(reals);
    const std::span sums = elements_in<double>(totals);
    for (std::size_t i = 0; i < bins.size(); ++i) sums[bins[i]] += amounts[i];
    runtime::note_lineage(*weights, *totals);
  }
  return totals;
}

Histogram<NodeRef, NodeRef> make_histogram(const Argument& x, std::int64_t bins, Bounds range, const Argument* weights,
                                           Site site) {
  const runtime::StandardFloatMode mode;
  const NodeRef values = to_node(x, edge_dtype(ordered_dtype("histogram", x.dtype())));
  check_weights("histogram", x, weights);
  if (bins < 1 || bins == INT64_MAX) throw ShapeError(fmt::format("histogram: cannot make {} bins", bins));
  const NodeRef room = allocate(values->dtype, bins + 1);  // Too many bins are refused before the data is read.
  if (!range.is_given) range = range_of(values, site);
  if (!std::isfinite(range.low) || !std::isfinite(range.high) || range.low > range.high) {
    throw Error(fmt::format("histogram: the range [{}, {}] is not finite and increasing", range.low, range.high));
  }
  const NodeRef edges = runtime::brought_to(device_of_all({&x, weights}), values->dtype == DType::Float32
                                                                              ? even_edges<float>(room, range)
                                                                              : even_edges<double>(room, range));
  return {add_to_bins(values, edges, find_even_bins(values, edges), weights), edges};
}

Histogram<NodeRef, NodeRef> make_histogram(const Argument& x, const Argument& edges, const Argument* weights,
                                           Site site) {
  const runtime::StandardFloatMode mode;
  const NodeRef values = to_node(x, ordered_dtype("histogram", result_type(x.dtype(), edges.dtype())));
  check_weights("histogram", x, weights);
  require_vector("histogram", "the edges", edges);
  // A copy, so that they stay as they were checked.
  const NodeRef fixed = copy_to(device_of_all({&x, &edges, weights}), edges, site);
  check_edges(fixed, site);
  const NodeRef found = compose(Op::Subtract, {make_search(fixed, values, Side::right, nullptr), 1});
  return {add_to_bins(values, fixed, found, weights), fixed};
}

}  // namespace weft::detail
