#pragma once

// The routines that sort, select and search, each for one row. All are stable, and put NaN last in either direction.

#include <span>

#include "runtime/calls/order.hpp"
#include "runtime/calls/routine.hpp"

namespace weft::runtime {

void sort_row(const Rows& input, const Rows& output, Direction direction);

/// The positions of the elements that a sort would put first, as many as the output has room for.
void arg_sort_row(const Rows& input, const Rows& output, Direction direction);

/// The two elements in the middle of the sorted row, which are one if its length is odd. Both are NaN if any is.
void middle_of_row(const Rows& input, const Rows& output);

/// For each needle, how many of the sorted elements are less than it, or with `counts_equals` no greater.
void search_row(const Rows& sorted, const Rows& needles, const Rows& output, bool counts_equals);

// Those functions in the form of RoutineInfo's.

template <Direction direction>
void run_sort(std::span<const Rows> inputs, const Rows& output) {
  sort_row(inputs[0], output, direction);
}
template <Direction direction>
void run_arg_sort(std::span<const Rows> inputs, const Rows& output) {
  arg_sort_row(inputs[0], output, direction);
}
inline void run_middle(std::span<const Rows> inputs, const Rows& output) { middle_of_row(inputs[0], output); }
template <bool counts_equals>
void run_search(std::span<const Rows> inputs, const Rows& output) {
  search_row(inputs[0], inputs[1], output, counts_equals);
}

[[nodiscard]] bool accepts_sort(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_arg_sort(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_middle(std::span<const Rows> inputs, const Rows& output);
[[nodiscard]] bool accepts_search(std::span<const Rows> inputs, const Rows& output);

/// The elements of one row, as an order reads them.
template <class Order>
std::span<typename Order::Element> elements_of(const Rows& row) {
  return {static_cast<typename Order::Element*>(row.data), static_cast<std::size_t>(row.length)};
}

}  // namespace weft::runtime
