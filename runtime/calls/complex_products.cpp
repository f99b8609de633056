#include "runtime/calls/complex_products.hpp"

#include <algorithm>
#include <cstdint>

namespace weft::runtime {
namespace {

template <class T>
void multiply_along(std::span<const Rows> inputs, const Rows& output) {
  const auto* const reals = static_cast<const T*>(inputs[0].data);
  const auto* const imaginaries = static_cast<const T*>(inputs[1].data);
  auto* const real_products = static_cast<T*>(output.data);
  auto* const imaginary_products = real_products + output.length / 2;
  const std::int64_t step = output.length == 2 ? 0 : 1;

  // Starting from 1 instead would turn an infinite first factor into NaN.
  T real = real_products[0] = reals[0];
  T imaginary = imaginary_products[0] = imaginaries[0];
  for (std::int64_t i = 1; i < inputs[0].length; ++i) {
    const T next_real = real * reals[i] - imaginary * imaginaries[i];
    imaginary = real * imaginaries[i] + imaginary * reals[i];
    real = next_real;
    real_products[i * step] = real;
    imaginary_products[i * step] = imaginary;
  }
}

}  // namespace

void complex_products(std::span<const Rows> inputs, const Rows& output) {
  if (output.dtype == DType::Float32) return multiply_along<float>(inputs, output);
  multiply_along<double>(inputs, output);
}

bool accepts_complex_products(std::span<const Rows> inputs, const Rows& output) {
  if (inputs.size() != 2 || (output.dtype != DType::Float32 && output.dtype != DType::Float64)) return false;
  const auto is_part = [&](const Rows& rows) { return rows.dtype == output.dtype && rows.length == inputs[0].length; };
  const bool holds_all = output.length % 2 == 0 && output.length / 2 == inputs[0].length;
  return std::ranges::all_of(inputs, is_part) && (holds_all || output.length == 2);
}

}  // namespace weft::runtime
