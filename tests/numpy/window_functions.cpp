// Convolutions, pools and resampling, through the public functions.

#include "tests/numpy/script.hpp"

namespace weft::script {
namespace {

/// The function, with one more option if `is_wanted`.
template <class Option, class Function>
auto adding_if(bool is_wanted, Option option, Function function) {
  return [=](const auto&... others) { return is_wanted ? function(option, others...) : function(others...); };
}

// Each takes an operand, weights or a window, a step, a padding or `same`, and whether the channels are last.
template <class Function>
AnyLazy sliding(const Values& v, Function function) {
  const auto laid_out = adding_if(flag(v.at(4)), channels_last, function);
  const Step step(shape(v.at(2)));
  return holds<std::string>(v.at(3)) ? laid_out(step, same_padding) : laid_out(step, Padding(shape(v[3])));
}

AnyLazy convolved(const Values& v) {
  return sliding(v, [&](const auto&... options) {
    return conv(array(v[0]), array(v[1]), Dilation(shape(v.at(5))), Groups{integer(v.at(6))}, options...);
  });
}

AnyLazy spread(const Values& v) {
  return adding_if(flag(v.at(4)), channels_last, [&](const auto&... options) {
    return conv_transpose(array(v[0]), array(v[1]), Step(shape(v[2])), Padding(shape(v[3])), Dilation(shape(v.at(5))),
                          Groups{integer(v.at(6))}, OutputPadding(shape(v.at(7))), options...);
  })();
}

AnyLazy largest(const Values& v) {
  return sliding(v, adding_if(flag(v.at(5)), ceil_mode, [&](const auto&... options) {
                   return max_pool(array(v[0]), shape(v[1]), Dilation(shape(v.at(6))), options...);
                 }));
}

AnyLazy averaged(const Values& v) {
  const auto pool = [&](const auto&... options) { return avg_pool(array(v[0]), shape(v[1]), options...); };
  return sliding(v, adding_if(flag(v.at(5)), ceil_mode, adding_if(flag(v.at(6)), exclude_padding, pool)));
}

AnyLazy resampled(const Values& v) {
  const std::string& name = word(v.at(3));
  const Interpolation mode = name == "nearest"  ? Interpolation::nearest
                             : name == "linear" ? Interpolation::linear
                             : name == "cubic"  ? Interpolation::cubic
                                                : Interpolation::area;
  return adding_if(flag(v.at(4)), antialias, [&](const auto&... options) {
    return is_given(v, 2) ? resample(array(v[0]), shape(v[1]), list(v[2]), mode, options...)
                          : resample(array(v[0]), shape(v[1]), mode, options...);
  })();
}

}  // namespace

void add_window_functions(Functions& functions) {
  functions.insert({
      FUNCTION(conv, convolved(v)),
      FUNCTION(conv_transpose, spread(v)),
      FUNCTION(max_pool, largest(v)),
      FUNCTION(avg_pool, averaged(v)),
      FUNCTION(resample, resampled(v)),
  });
}

}  // namespace weft::script
