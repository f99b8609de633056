// Shapes, scans and contractions, through the public functions.

#include <stdexcept>
#include <utility>

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

void add_axis_functions(Functions& functions) {
  functions.insert({
      MASKED_OR_NOT(transpose, is_given(v, 1) ? transpose(x, list(v[1])) : transpose(x)),
      MASKED_OR_NOT(flip, is_given(v, 1) ? flip(x, list(v[1])) : flip(x)),
      MASKED_OR_NOT(squeeze, is_given(v, 1) ? squeeze(x, list(v[1])) : squeeze(x)),
      MASKED_OR_NOT(matrix_transpose, matrix_transpose(x)),
      MASKED_OR_NOT(moveaxis, moveaxis(x, list(v.at(1)), list(v.at(2)))),
      MASKED_OR_NOT(swapaxes, swapaxes(x, integer(v.at(1)), integer(v.at(2)))),
      MASKED_OR_NOT(expand_dims, expand_dims(x, list(v.at(1)))),
      MASKED_OR_NOT(broadcast_to, broadcast_to(x, shape(v.at(1)))),
      MASKED_OR_NOT(reshape, reshape(x, shape(v.at(1)))),
      MASKED_OR_NOT(ravel, ravel(x)),
      MASKED_OR_NOT(tril, tril(x, integer(v.at(1)))),
      MASKED_OR_NOT(triu, triu(x, integer(v.at(1)))),
      MASKED_OR_NOT(diag, diag(x, integer(v.at(1)))),
      MASKED_OR_NOT(diagonal, diagonal(x, integer(v.at(1)), integer(v.at(2)), integer(v.at(3)))),
  });
}

Arrays to_arrays(const Values& v) {
  Arrays all;
  for (const Value& value : v) all.push_back(array(value));
  return all;
}

std::vector<std::int64_t> integers(const Value& value) { return {list(value).begin(), list(value).end()}; }

detail::CountOrList counts(const Value& value) {
  if (holds<Axes>(value)) return integers(value);
  if (holds<detail::Number>(value)) return integer(value);
  return array(value);
}

void add_joining(Functions& functions) {
  functions.insert({
      FUNCTION(list, to_arrays(v)),
      FUNCTION(concat, concat(arrays(v.at(0)), bound(v.at(1)))),
      FUNCTION(stack, stack(arrays(v.at(0)), integer(v.at(1)))),
      FUNCTION(hstack, hstack(arrays(v.at(0)))),
      FUNCTION(vstack, vstack(arrays(v.at(0)))),
      FUNCTION(column_stack, column_stack(arrays(v.at(0)))),
      MASKED_OR_NOT(concat_pair, weft::concat({x, masked_array(v.at(1))}, bound(v.at(2)))),
      FUNCTION(split, split(array(v.at(0)), counts(v.at(1)), integer(v.at(2)))),
      FUNCTION(array_split, array_split(array(v.at(0)), counts(v.at(1)), integer(v.at(2)))),
      FUNCTION(unstack, unstack(array(v.at(0)), integer(v.at(1)))),
  });
}

void add_repeating(Functions& functions) {
  functions.insert({
      MASKED_OR_NOT(roll, is_given(v, 2) ? roll(x, integers(v.at(1)), list(v[2])) : roll(x, integer(v.at(1)))),
      MASKED_OR_NOT(tile, tile(x, shape(v.at(1)))),
      MASKED_OR_NOT(repeat, repeat(x, counts(v.at(1)), bound(v.at(2)))),
      FUNCTION(meshgrid, meshgrid(arrays(v.at(0)), word(v.at(1)) == "ij" ? Indexing::ij : Indexing::xy)),
      FUNCTION(broadcast_arrays, broadcast_arrays(arrays(v.at(0)))),
  });
}

/// The operand, the widths before and after, and a mode, an integer or an array.
AnyLazy padded(const Values& v) {
  static const std::map<std::string, PadMode> modes = {{"constant", PadMode::constant},
                                                       {"edge", PadMode::edge},
                                                       {"reflect", PadMode::reflect},
                                                       {"symmetric", PadMode::symmetric},
                                                       {"wrap", PadMode::wrap}};
  std::vector<std::pair<std::int64_t, std::int64_t>> widths;
  for (const std::int64_t before : list(v.at(1))) widths.emplace_back(before, list(v.at(2))[widths.size()]);
  if (holds<std::string>(v.at(3))) return pad(array(v[0]), widths, modes.at(word(v[3])));
  return holds<detail::Number>(v[3]) ? pad(array(v[0]), widths, integer(v[3])) : pad(array(v[0]), widths, array(v[3]));
}

/// The operand, the axis, the order, and what to prepend and to append.
template <class X>
X differences(const X& x, const Values& v) {
  const std::int64_t axis = integer(v.at(1));
  const DiffOrder order(integer(v.at(2)));
  if (is_given(v, 3) && is_given(v, 4)) return diff(x, axis, order, Prepend(array(v[3])), Append(array(v[4])));
  if (is_given(v, 3)) return diff(x, axis, order, Prepend(array(v[3])));
  return is_given(v, 4) ? diff(x, axis, order, Append(array(v[4]))) : diff(x, axis, order);
}

Dilation spacing(const Values& v) { return is_given(v, 4) ? Dilation(shape(v[4])) : Dilation{1}; }

void add_stencils_and_scans(Functions& functions) {
  functions.insert({
      FUNCTION(pad, padded(v)),
      MASKED_OR_NOT(sliding_window,
                    is_given(v, 2) ? sliding_window(x, shape(v.at(1)), list(v[2]), Step(shape(v.at(3))), spacing(v))
                                   : sliding_window(x, shape(v.at(1)), Step(shape(v.at(3))), spacing(v))),
      MASKED_OR_NOT(diff, differences(x, v)),
      MASKED_OR_NOT(cumulative_sum, cumulative_sum(x, bound(v.at(1)), IncludeInitial(flag(v.at(2))))),
      MASKED_OR_NOT(cumulative_prod, cumulative_prod(x, bound(v.at(1)), IncludeInitial(flag(v.at(2))))),
  });
}

AnyLazy summed(const std::string& subscripts, const Arrays& x) {
  switch (x.size()) {
    case 1: return einsum(subscripts, x[0]);
    case 2: return einsum(subscripts, x[0], x[1]);
    case 3: return einsum(subscripts, x[0], x[1], x[2]);
    default: throw std::invalid_argument("too many operands for the driver");
  }
}

ConvolveMode convolve_mode(const std::string& name) {
  return name == "full" ? ConvolveMode::full : name == "same" ? ConvolveMode::same : ConvolveMode::valid;
}

void add_contractions(Functions& functions) {
  functions.insert({
      FUNCTION(matmul, matmul(array(v.at(0)), array(v.at(1)))),
      FUNCTION(dot, dot(array(v.at(0)), array(v.at(1)))),
      FUNCTION(inner, inner(array(v.at(0)), array(v.at(1)))),
      FUNCTION(outer, outer(array(v.at(0)), array(v.at(1)))),
      FUNCTION(vecdot, vecdot(array(v.at(0)), array(v.at(1)), integer(v.at(2)))),
      FUNCTION(tensordot, is_given(v, 3) ? tensordot(array(v[0]), array(v[1]), list(v[2]), list(v[3]))
                                         : tensordot(array(v.at(0)), array(v.at(1)), integer(v.at(2)))),
      FUNCTION(convolve, convolve(array(v.at(0)), array(v.at(1)), convolve_mode(word(v.at(2))))),
      FUNCTION(einsum, summed(word(v.at(0)), arrays(v.at(1)))),
      MASKED_OR_NOT(trace, trace(x, integer(v.at(1)), integer(v.at(2)), integer(v.at(3)))),
  });
}

}  // namespace

void add_shape_functions(Functions& functions) {
  add_axis_functions(functions);
  add_joining(functions);
  add_repeating(functions);
  add_stencils_and_scans(functions);
  add_contractions(functions);
}

}  // namespace weft::script
