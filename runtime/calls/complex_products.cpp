#include <algorithm>
#include <cstdint>

#include "runtime/calls/calls.hpp"

namespace weft::calls {
namespace {

template <class T>
void multiply_along(CallInputs inputs, const CallArray& output) {
  const auto* const reals = static_cast<const T*>(inputs[0].data);
  const auto* const imaginaries = static_cast<const T*>(inputs[1].data);
  auto* const real_products = static_cast<T*>(output.data);
  auto* const imaginary_products = real_products + output.size / 2;
  const std::int64_t step = output.size == 2 ? 0 : 1;

  // Starting from 1 instead would turn an infinite first factor into NaN.
  T real = real_products[0] = reals[0];
  T imaginary = imaginary_products[0] = imaginaries[0];
  for (std::int64_t i = 1; i < inputs[0].size; ++i) {
    const T next_real = real * reals[i] - imaginary * imaginaries[i];
    imaginary = real * imaginaries[i] + imaginary * reals[i];
    real = next_real;
    real_products[i * step] = real;
    imaginary_products[i * step] = imaginary;
  }
}

void run_complex_products(CallInputs inputs, CallResults results) {
  const CallArray& output = results[0];
  if (output.dtype == DType::Float32) return multiply_along<float>(inputs, output);
  multiply_along<double>(inputs, output);
}

bool accepts_complex_products(CallInputs inputs, const CallArray& output) {
  if (inputs.size() != 2 || (output.dtype != DType::Float32 && output.dtype != DType::Float64)) return false;
  const auto is_part = [&](const CallArray& rows) { return rows.dtype == output.dtype && rows.size == inputs[0].size; };
  const bool holds_all = output.size % 2 == 0 && output.size / 2 == inputs[0].size;
  return std::ranges::all_of(inputs, is_part) && (holds_all || output.size == 2);
}

}  // namespace

constinit const CallDefinition complex_products{.name = "complex_products",
                                                .shapes = as_requested<accepts_complex_products>,
                                                .cpu = run_complex_products,
                                                .cost = 8};

}  // namespace weft::calls
