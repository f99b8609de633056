// The distinct elements are the runs of equal ones among the sorted.

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <weft/sets.hpp>

#include "core/process/float_mode.hpp"
#include "core/storage/lineage_hook.hpp"
#include "frontend/expression/along_axis.hpp"
#include "frontend/expression/sorting/sets_on_gpu.hpp"
#include "frontend/expression/sorting/sorting.hpp"
#include "frontend/tape/tape.hpp"
#include "frontend/tensor/stored.hpp"
#include "runtime/calls/radix_sort.hpp"
#include "runtime/calls/sort.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft::detail {
namespace {

using runtime::Direction;
using runtime::Workspace;
using Positions = std::span<std::int64_t>;

/// Compares as a complex128 does.
struct Pair {
  bool operator==(const Pair&) const = default;
  double real, imaginary;
};

template <class T>
CallArray row_of(DType dtype, std::span<T> elements) {
  return {dtype, elements.data(), std::ssize(elements)};
}

/// Sorts the positions by `key` of the elements there, keeping the order of equals.
void reorder(Positions order, std::span<Pair> elements, double (*key)(Pair)) {
  const Workspace<double> keys(order.size());
  const Workspace<std::int64_t> buffer(order.size());
  const Positions moves = buffer.items();
  std::ranges::transform(order, keys.items().begin(), [=](std::int64_t position) { return key(elements[position]); });
  arg_sort_row(row_of(DType::Float64, keys.items()), row_of(DType::Int64, moves), Direction::Ascending);
  for (std::int64_t& move : moves) move = order[move];
  std::ranges::copy(moves, order.begin());
}

/// NumPy's order: by the real part and then the imaginary, and those with a NaN last.
void find_order(DType /*dtype*/, std::span<Pair> elements, Positions order) {
  std::iota(order.begin(), order.end(), 0);
  reorder(order, elements, [](Pair z) { return z.imaginary; });
  reorder(order, elements, [](Pair z) { return z.real; });
  reorder(order, elements, [](Pair z) { return (std::isnan(z.real) ? 2.0 : 0) + (std::isnan(z.imaginary) ? 1 : 0); });
}

template <class T>
void find_order(DType dtype, std::span<T> elements, Positions order) {
  arg_sort_row(row_of(dtype, elements), row_of(DType::Int64, order), Direction::Ascending);
}

/// Moves the first element of each run to the front, and returns where the runs started.
template <class T>
Positions compact_runs(std::span<T> sorted, Positions starts) {
  std::size_t count = 1;
  starts[0] = 0;
  T previous = sorted[0];
  for (std::size_t position = 1; position < sorted.size(); ++position) {
    const T element = sorted[position];
    sorted[count] = element;
    starts[count] = static_cast<std::int64_t>(position);
    count += element != previous;
    previous = element;
  }
  return starts.first(count);
}

Tensor<std::int64_t> new_positions(const Shape& shape) { return Tensor<std::int64_t>(allocate(DType::Int64, shape)); }

/// Everything but the values.
UniqueAll<NodeRef> describe_runs(Positions starts, Positions order, const Layout& layout, UniqueParts parts) {
  UniqueAll<NodeRef> found;
  if (parts.counts) {
    found.counts = new_positions(starts.size());
    std::ranges::transform(starts.subspan(1), starts, found.counts.begin(), std::minus());
    found.counts(-1) = layout.size - starts.back();
  }
  if (parts.indices) {
    found.indices = new_positions(starts.size());
    std::ranges::transform(starts, found.indices.begin(), [order](std::int64_t start) { return order[start]; });
  }
  if (parts.inverse_indices) {
    found.inverse_indices = new_positions(layout.shape);
    std::int64_t* const inverse = found.inverse_indices.data();
    for (std::int64_t rank = 0, run = 0; rank < layout.size; ++rank) {
      run += run + 1 < std::ssize(starts) && starts[run + 1] == rank;
      inverse[order[rank]] = run;
    }
  }
  return found;
}

/// `x` is contiguous and not empty.
template <class T>
UniqueAll<NodeRef> unique_of(const NodeRef& x, UniqueParts parts) {
  const std::span elements = elements_in<T>(x);
  const bool needs_order = parts.indices || parts.inverse_indices || std::is_same_v<T, Pair>;
  const Workspace<std::int64_t> order(needs_order ? elements.size() : 0);
  const Workspace<T> sorted(elements.size());
  if (needs_order) {
    find_order(x->dtype, elements, order.items());
    std::ranges::transform(order.items(), sorted.items().begin(), [=](std::int64_t at) { return elements[at]; });
  } else {
    sort_row(row_of(x->dtype, elements), row_of(x->dtype, sorted.items()), Direction::Ascending);
  }
  const Workspace<std::int64_t> room(elements.size());
  const Positions starts = compact_runs(sorted.items(), room.items());
  UniqueAll<NodeRef> found = describe_runs(starts, order.items(), *x->layout, parts);
  found.values = allocate(x->dtype, starts.size());
  std::copy_n(sorted.items().data(), starts.size(), elements_in<T>(found.values).data());
  return found;
}

UniqueAll<NodeRef> unique_of_nothing(const Argument& x, Device device) {
  const auto none = [&](DType dtype, const Shape& shape) {
    return runtime::allocate_on(device, dtype, *runtime::row_major_layout(shape));
  };
  const auto positions = [&](const Shape& shape) { return Tensor<std::int64_t>(none(DType::Int64, shape)); };
  return {none(x.dtype(), 0), positions(0), positions(x.layout->shape), positions(0)};
}

}  // namespace

UniqueAll<NodeRef> find_unique(const char* caller, const Argument& x, UniqueParts parts, Site site) {
  const runtime::StandardFloatMode mode;
  const Device device = device_of(x);
  if (x.layout->size == 0) return unique_of_nothing(x, device);
  const DType complex_work = device.is_cpu() ? DType::Complex128 : x.dtype();
  const DType work = is_complex(x.dtype()) ? complex_work : ordered_dtype(caller, x.dtype());
  const bool is_ready = runtime::is_stored(x) && x.dtype() == work && x.layout->is_contiguous;
  const NodeRef elements = is_ready ? to_node(x) : evaluate_as(work, x, site);
  UniqueAll<NodeRef> found;
  if (!device.is_cpu()) {
    // Detached, or the tape would record the steps.
    found = unique_on_gpu(runtime::detached_window(*elements), parts, site);
  } else if (is_complex(work)) {
    found = unique_of<Pair>(elements, parts);
  } else {
    visit_order(work, Direction::Ascending,
                [&]<class Order>(Order /*order*/) { found = unique_of<typename Order::Element>(elements, parts); });
  }
  runtime::note_lineage(elements, *found.values);
  if (work != x.dtype()) found.values = evaluate_as(x.dtype(), found.values, site);
  if (tape::is_in_use()) tape::note_opaque(caller, {&elements, 1}, {&found.values, 1});
  return found;
}

}  // namespace weft::detail
