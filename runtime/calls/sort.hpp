#pragma once

// What the Calls that sort share with the operations that sort at once.

#include <span>

#include "runtime/calls/calls.hpp"
#include "runtime/calls/order.hpp"

namespace weft::runtime {

void sort_row(const CallArray& input, const CallArray& output, Direction direction);

/// The positions of the elements that a sort would put first, as many as the output has room for.
void arg_sort_row(const CallArray& input, const CallArray& output, Direction direction);

/// The elements of one row, as an order reads them.
template <class Order>
std::span<typename Order::Element> elements_of(const CallArray& row) {
  return {static_cast<typename Order::Element*>(row.data), static_cast<std::size_t>(row.size)};
}

}  // namespace weft::runtime
