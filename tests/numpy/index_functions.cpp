// Indexing, sorting and masks, through the public functions.

#include <algorithm>
#include <array>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

using detail::AnyIndex;

detail::Subscript to_subscript(const Value& value) {
  if (holds<detail::Number>(value)) return integer(value);
  if (holds<Slice>(value)) return std::get<Slice>(value);
  if (word(value) == "newaxis") return newaxis;
  return word(value) == "ellipsis" ? detail::Subscript(ellipsis) : none;
}

AnyIndex to_index(const Value& value) {
  if (holds<detail::NodeRef>(value)) return array(value);
  if (holds<detail::Mesh>(value)) return std::get<detail::Mesh>(value);
  if (holds<Axes>(value)) return list(value);
  return to_subscript(value);
}

/// Moves the indices from `v[next]` on into a parameter pack, one by one.
template <class X, class... Indices>
X window(const X& x, const Values& v, std::size_t next, Indices... indices) {
  if constexpr (sizeof...(Indices) > 0) {
    if (next == v.size()) return x(indices...);
  }
  if constexpr (sizeof...(Indices) < 8) return window(x, v, next + 1, indices..., to_subscript(v.at(next)));
  throw std::invalid_argument("too many indices for the driver");
}

/// The arguments from `v[first]` on. The rest of the array counts as left out.
std::array<AnyIndex, 8> indices_from(const Values& v, std::size_t first) {
  std::array<AnyIndex, 8> indices;
  for (std::size_t i = first; i < v.size(); ++i) indices.at(i - first) = to_index(v[i]);
  return indices;
}

/// The list that `x(a, b, ...)` makes of its indices, which stands for them in any call.
detail::Mesh index_list(const Values& v, std::size_t first) {
  return std::apply([](const auto&... each) { return detail::Mesh({each...}); }, indices_from(v, first));
}

/// The target, an operator, the values and the indices. It writes the target, which must be stored, and returns it.
AnyTensor write(const Values& v) {
  const AnyTensor target(node(v.at(0)));
  const std::string& symbol = word(v.at(1));
  const AnyLazy values = array(v.at(2));
  const detail::Mesh indices = index_list(v, 3);
  if (symbol == "set") target(indices) = values;
  if (symbol == "add") target(indices) += values;
  if (symbol == "subtract") target(indices) -= values;
  return target;
}

/// Takes what `write` does, and returns what a write that is refused leaves in the target.
AnyTensor left_by_refused_write(const Values& v) {
  try {
    write(v);
  } catch (const Error&) {
    return AnyTensor(node(v[0]));
  }
  throw std::invalid_argument("the write was not refused");
}

/// Takes what `write` does, and a scalar too.
AnyLazy changed_copy(const Values& v) {
  const auto picked = at(array(v.at(0)), index_list(v, 3));
  const auto change = [&](const auto& values) { return word(v[1]) == "set" ? picked.set(values) : picked.add(values); };
  return holds<detail::Number>(v.at(2)) ? change(integer(v[2])) : change(array(v[2]));
}

void add_indexing(Functions& functions) {
  functions.insert({
      FUNCTION(slice, slice(bound(v.at(0)), bound(v.at(1)), bound(v.at(2)))),
      FUNCTION(mesh, std::apply(mesh, indices_from(v, 0))),
      FUNCTION(batched_mesh, std::apply(batched_mesh, indices_from(v, 0))),
      MASKED_OR_NOT(index, window(x, v, 1)),
      MASKED_OR_NOT(pick, x(index_list(v, 1))),
      FUNCTION(write, write(v)),
      FUNCTION(left_by_refused_write, left_by_refused_write(v)),
      FUNCTION(at, changed_copy(v)),
      MASKED_OR_NOT(take, take(x, to_index(v.at(1)), bound(v.at(2)))),
      FUNCTION(take_along_axis, take_along_axis(array(v.at(0)), array(v.at(1)), integer(v.at(2)))),
      FUNCTION(nonzero, nonzero(array(v.at(0)))),
  });
}

template <class Pair>
Arrays both(const Pair& pair) {
  const auto& [first, second] = pair;
  return {first, second};
}

Arrays all_four(const UniqueAll<AnyTensor>& found) {
  return {found.values, found.indices, found.inverse_indices, found.counts};
}

/// The sorted array, the needles, the side, and perhaps a sorter.
AnyLazy search(const Values& v) {
  const Side side = word(v.at(2)) == "left" ? Side::left : Side::right;
  if (is_given(v, 3)) return searchsorted(array(v[0]), array(v[1]), side, array(v[3]));
  if (!holds<detail::Number>(v[1])) return searchsorted(array(v[0]), array(v[1]), side);
  if (is_float(number(v[1]).dtype)) return searchsorted(array(v[0]), real_number(v[1]), side);
  return searchsorted(array(v[0]), integer(v[1]), side);
}

/// The operand, the edges or their count, the weights, and the two ends of the range.
Arrays count_in_bins(const Values& v) {
  const AnyLazy x = array(v.at(0));
  if (!holds<detail::Number>(v.at(1))) {
    return is_given(v, 2) ? both(histogram(x, array(v[1]), array(v[2]))) : both(histogram(x, array(v[1])));
  }
  const auto range = is_given(v, 3) ? detail::Bounds(real_number(v[3]), real_number(v.at(4))) : detail::Bounds();
  return is_given(v, 2) ? both(histogram(x, integer(v[1]), range, array(v[2])))
                        : both(histogram(x, integer(v[1]), range));
}

void add_sorting(Functions& functions) {
  functions.insert({
      FUNCTION(sort, sort(array(v.at(0)), integer(v.at(1)), Descending(flag(v.at(2))))),
      FUNCTION(argsort, argsort(array(v.at(0)), integer(v.at(1)), Descending(flag(v.at(2))))),
      FUNCTION(top_k,
               both(top_k(array(v.at(0)), integer(v.at(1)), integer(v.at(2)), flag(v.at(3)) ? largest : smallest))),
      FUNCTION(median, is_given(v, 1) ? median(array(v[0]), list(v[1]), KeepDims(flag(v.at(2))))
                                      : median(array(v.at(0)), KeepDims(flag(v.at(2))))),
      FUNCTION(searchsorted, search(v)),
      FUNCTION(unique_values, unique_values(array(v.at(0)))),
      FUNCTION(unique_counts, both(unique_counts(array(v.at(0))))),
      FUNCTION(unique_inverse, both(unique_inverse(array(v.at(0))))),
      FUNCTION(unique_all, all_four(unique_all(array(v.at(0))))),
      FUNCTION(bincount, is_given(v, 1) ? AnyLazy(bincount(array(v[0]), array(v[1]), integer(v.at(2))))
                                        : AnyLazy(bincount(array(v.at(0)), integer(v.at(2))))),
      FUNCTION(histogram, count_in_bins(v)),
  });
}

/// The target, whether its mask is hard, an operator, the source and the indices. Returns the values, masked
/// or not, and the mask.
Arrays write_masked(const Values& v) {
  Masked<double> target = masked_array(v.at(0));
  if (flag(v.at(1))) target.harden_mask();
  const std::string& symbol = word(v.at(2));
  const auto change = [&]<class Part>(Part part) {
    if (symbol == "mask") {
      std::move(part) = masked;
    } else if (symbol == "set") {
      std::move(part) = masked_array(v.at(3));
    } else if (symbol == "add") {
      std::move(part) += masked_array(v.at(3));
    } else {
      std::move(part) *= masked_array(v.at(3));
    }
  };
  if (std::all_of(v.begin() + 4, v.end(), holds<Slice>)) {
    change(window(target.view(), v, 4));
  } else {
    change(target(index_list(v, 4)));
  }
  return {target.values(), target.mask()};
}

#define UNARY(name) FUNCTION(ma::name, name(masked_array(v.at(0))))
#define BINARY(name) MASKED_OR_NOT(ma::name, name(x, masked_array(v.at(1))))

void add_masks(Functions& functions) {
  functions.insert({
      MASKED_OR_NOT(masked, masked(x, array(v.at(1)))), MASKED_OR_NOT(masked_invalid, masked_invalid(x)),
      MASKED_OR_NOT(filled, filled(x, array(v.at(1)))), FUNCTION(write_masked, write_masked(v)),
      MASKED_OR_NOT(ma::where, where(x, masked_array(v.at(1)), masked_array(v.at(2)))),
      // clang-format off
      UNARY(negative), UNARY(abs), UNARY(sqrt), UNARY(exp), UNARY(conj), UNARY(logical_not), BINARY(add),
      BINARY(subtract), BINARY(multiply), BINARY(divide), BINARY(maximum), BINARY(less), BINARY(logical_and),
      // clang-format on
  });
}

}  // namespace

void add_index_functions(Functions& functions) {
  add_indexing(functions);
  add_sorting(functions);
  add_masks(functions);
}

}  // namespace weft::script
