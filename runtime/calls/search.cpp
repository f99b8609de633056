// Binary searches with no branch on the data. Several run side by side, so that their cache misses overlap.

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/process/executor.hpp"
#include "runtime/calls/radix_sort.hpp"
#include "runtime/calls/sort.hpp"

namespace weft::runtime {
namespace {

constexpr std::size_t batch_size = 8, block_size = 64;
constexpr std::size_t fewest_shared_needles = 16'384;

template <class T>
using Batch = std::array<T, batch_size>;

/// A vector, or the first column of a matrix.
template <class T>
struct Column {
  [[nodiscard]] const T& operator[](std::size_t i) const { return first[static_cast<std::ptrdiff_t>(i) * stride]; }

  const T* first;
  std::size_t size;
  std::ptrdiff_t stride;
};

/// How many of the elements have keys below each bound. It reads within the row even if that is not sorted.
template <class Order>
[[gnu::noinline]] void count_below(const Order order, const Column<typename Order::Element> sorted,
                                   const Batch<typename Order::Key>& bounds, Batch<std::size_t>& result) {
  Batch<std::size_t> counts{};
  for (std::size_t left = sorted.size; left > 0; left /= 2) {
    const Column<typename Order::Element> middle{&sorted[(left - 1) / 2], 0, sorted.stride};
    const std::size_t step = (left + 1) / 2;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < batch_size; ++i) {
      counts[i] += step & (std::size_t{0} - std::size_t{order.key(middle[counts[i]]) < bounds[i]});
    }
  }
  result = counts;
}

template <class Order>
void search(const Order order, const Column<typename Order::Element> sorted, std::span<typename Order::Element> needles,
            std::int64_t* output, bool counts_equals) {
  using Key = typename Order::Key;
  // With many needles, it pays to make each float's key only once, and to close the gaps of a column.
  const bool has_keys =
      (std::is_floating_point_v<typename Order::Element> || sorted.stride != 1) && needles.size() >= sorted.size / 8;
  const Workspace<Key> keys(has_keys ? sorted.size : 0);
  for (std::size_t i = 0; Key & key : keys.items()) key = order.key(sorted[i++]);

  const auto search_batch = [&](Batch<Key> bounds) {
    for (Key& bound : bounds) bound += Key{counts_equals};
    Batch<std::size_t> counts{};
    if (has_keys) {
      count_below(IntegerOrder<Key>(), {keys.items().data(), sorted.size, 1}, bounds, counts);
    } else {
      count_below(order, sorted, bounds, counts);
    }
    for (std::size_t i = 0; i < batch_size; ++i) counts[i] = counts_equals && bounds[i] == 0 ? sorted.size : counts[i];
    return counts;
  };
  // The count never falls as the needle grows, sorted row or not. So if a block's extremes share one, all of it does.
  const auto fills_whole = [&](std::span<typename Order::Element> block, std::int64_t* found) {
    Batch<Key> extremes{std::numeric_limits<Key>::max(), 0};
    for (const auto needle : block) {
      extremes[0] = std::min(extremes[0], order.key(needle));
      extremes[1] = std::max(extremes[1], order.key(needle));
    }
    const Batch<std::size_t> counts = search_batch(extremes);
    if (counts[0] == counts[1]) std::fill_n(found, block.size(), counts[0]);
    return counts[0] == counts[1];
  };
  const auto search_blocks = [&](std::size_t first_block, std::size_t last_block) {
    bool are_close = false;  // Whether the last needles had the same count, as those in order mostly do.
    for (std::size_t start = first_block * block_size; start < last_block * block_size; start += block_size) {
      const std::span block = needles.subspan(start, std::min(block_size, needles.size() - start));
      if (are_close && fills_whole(block, output + start)) continue;
      for (std::size_t first = 0; first < block.size(); first += batch_size) {
        const std::size_t size = std::min(batch_size, block.size() - first);
        Batch<Key> bounds{};
        for (std::size_t i = 0; i < size; ++i) bounds[i] = order.key(block[first + i]);
        const Batch<std::size_t> counts = search_batch(bounds);
        std::copy_n(counts.begin(), size, output + start + first);
        are_close = counts[0] == counts[batch_size - 1];
      }
    }
  };
  const std::size_t blocks = (needles.size() + block_size - 1) / block_size;
  if (needles.size() < fewest_shared_needles) return search_blocks(0, blocks);
  share_among_threads(blocks, search_blocks);
}

template <bool counts_equals>
void run_search(CallInputs inputs, CallResults results) {
  visit_order(inputs[0].dtype, Direction::Ascending, [&]<class Order>(Order order) {
    const Shape& shape = inputs[0].shape;
    const Column<typename Order::Element> sorted{static_cast<const Order::Element*>(inputs[0].data),
                                                 static_cast<std::size_t>(shape[0]), shape.size() == 2 ? shape[1] : 1};
    search(order, sorted, elements_of<Order>(inputs[1]), static_cast<std::int64_t*>(results[0].data), counts_equals);
  });
}

bool accepts_search(CallInputs inputs, const CallArray& output) {
  return inputs.size() == 2 && has_order(inputs[0].dtype) && inputs[1].dtype == inputs[0].dtype &&
         output.dtype == DType::Int64 && output.size == inputs[1].size;
}

template <bool counts_equals>
constexpr CallDefinition searching(std::string_view name) {
  return {.name = name, .shapes = calls::as_requested<accepts_search>, .cpu = run_search<counts_equals>, .cost = 20};
}

}  // namespace
}  // namespace weft::runtime

constinit const weft::CallDefinition weft::calls::search_left = runtime::searching<false>("search_left");
constinit const weft::CallDefinition weft::calls::search_right = runtime::searching<true>("search_right");
