#pragma once

// weft's own Calls. Each has one result, and takes the axes after the batch as one row, which is not empty.

#include <cstdint>

#include <weft/call.hpp>
#include <weft/error.hpp>

#include "graph/graph.hpp"

namespace weft::calls {

/// The inputs are indices, the extent of the axis that they index, and that axis's number. Throws IndexError for the
/// first index outside [-extent, extent). The result is the extent. See refusal.hpp for a negative axis.
extern const CallDefinition check_index;
void check_indices(const CallArray& indices, std::int64_t extent, std::int64_t axis);

/// Copies the inputs one after another. The compiler uses it where a loop for each piece would be too much code.
extern const CallDefinition concat;

/// The running products of complex numbers, whose real and imaginary parts are the two inputs. The result holds the
/// products' real parts and then their imaginary parts, or, if it has room for only one product, those of the last.
extern const CallDefinition complex_products;

/// A permutation of the positions in the row, as int64, chosen by one uniform uint64 for each.
extern const CallDefinition shuffle;

/// `y[0] = b[0]` and `y[i] = b[i] + a[i] * y[i - 1]` for the inputs `a` and `b`, where zero times anything is zero. It
/// gives the gradient of a running product without dividing, and its own gradient is of the same form.
extern const CallDefinition recurrence;

/// All of these are stable, and put NaN last in either direction.
extern const CallDefinition sort, sort_descending;
/// The positions of the elements that a sort would put first, as many as the result has room for.
extern const CallDefinition argsort, argsort_descending, arg_largest, arg_smallest;
/// The two elements in the middle of the sorted row, which are one if its length is odd. Both are NaN if any is.
extern const CallDefinition middle;
/// For each int64 of the second input, the element of that rank in the sorted row, without the sign of a zero.
extern const CallDefinition select;
/// For each element of the second input, how many of the first, which is sorted, are less, or no greater. Of a
/// matrix, which only the compiler passes, they search the first column, whose stride may have any sign.
extern const CallDefinition search_left, search_right;

/// Whether the node is a check, or another library's Call that has not promised otherwise.
inline bool may_throw(const graph::Node& node) {
  const auto* const call = std::get_if<kind::Call>(&node.attributes);
  return node.is(check_index) || (call != nullptr && !call->callee.is_builtin() && !call->never_throws);
}

/// The shape rule of a Call whose caller chooses the length of the result, as `top_k` does. It only checks that.
template <bool (*accepts)(CallInputs inputs, const CallArray& result)>
void as_requested(CallInputs inputs, std::span<CallArray> results) {
  if (!accepts(inputs, results[0])) throw ShapeError("a Call cannot take its arrays");
}

}  // namespace weft::calls
