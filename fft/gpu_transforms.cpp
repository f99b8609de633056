#include "fft/gpu_transforms.hpp"

#include <bit>
#include <optional>

#include "fft/gpu_plans.hpp"
#include "runtime/gpu/nvidia_library.hpp"

namespace weft::fft {
namespace {

using runtime::gpu::Address;
using runtime::gpu::Buffer;
using runtime::gpu::Gpu;

cufft::Type library_type(Direction direction, DType dtype) {
  const bool is_narrow = real_dtype(dtype) == DType::Float32;
  if (direction == Direction::FromReal) return is_narrow ? cufft::r2c : cufft::d2z;
  if (direction == Direction::ToReal) return is_narrow ? cufft::c2r : cufft::z2d;
  return is_narrow ? cufft::c2c : cufft::z2z;
}

/// NumPy ignores the imaginary part of a frequency that is its own negative. cuFFT's result is undefined unless it is
/// 0.
void make_hermitian(const Gpu& gpu, Address spectra, DType dtype, std::int64_t length, std::int64_t count) {
  const auto part = static_cast<std::size_t>(size_of(real_dtype(dtype)));
  const std::size_t pitch = 2 * part * static_cast<std::size_t>(length / 2 + 1);
  const auto clear = [&](Address first) {
    if (pitch <= INT32_MAX) {  // The driver's limit.
      return runtime::gpu::check(runtime::gpu::driver().set_rows_of_bytes(
                                     first, pitch, 0, part, static_cast<std::size_t>(count), gpu.stream()),
                                 "clear GPU memory");
    }
    for (std::int64_t row = 0; row < count; ++row) gpu.clear(first + static_cast<Address>(row) * pitch, part);
  };
  clear(spectra + part);
  if (length % 2 == 0) clear(spectra + pitch - part);
}

}  // namespace

void queue_transforms(Direction direction, const CallArray& input, const CallArray& result, std::int64_t count,
                      void* stream) {
  runtime::gpu::require_libraries("a Fourier transform", "cuFFT");
  if (count == 0) return;
  Gpu& gpu = runtime::gpu::gpu_of_stream(stream);
  const bool is_to_real = direction == Direction::ToReal;
  const std::int64_t length = (is_to_real ? result : input).shape[0], columns = input.size / input.shape[0];

  // A plan has one axis of batch, and here there are two. It takes the longer, and the other is a loop.
  const bool loops_over_columns = columns <= count;
  GpuBatch batch{library_type(direction, input.dtype), length, count, columns, input.size, result.size};
  if (!loops_over_columns) batch = {batch.type, length, columns, columns, 1, 1};
  const GpuPlan plan(gpu, batch);

  // cuFFT wants even real numbers aligned as complex ones. The result is a temporary, and so it is.
  auto from = std::bit_cast<Address>(input.data);
  std::optional<Buffer> copy;
  if (is_to_real || from % static_cast<Address>(size_of(complex_dtype(input.dtype))) != 0) {
    const auto bytes = static_cast<std::size_t>(count * input.size * size_of(input.dtype));
    gpu.copy(copy.emplace(gpu, bytes).address(), from, bytes);
    from = copy->address();
  }
  if (is_to_real) make_hermitian(gpu, from, input.dtype, length, count);
  for (std::int64_t turn = 0; turn < (loops_over_columns ? columns : count); ++turn) {
    // Only complex transforms take several turns, and their two arrays are alike.
    const auto offset = static_cast<Address>(turn * (loops_over_columns ? 1 : input.size) * size_of(input.dtype));
    plan.queue(from + offset, std::bit_cast<Address>(result.data) + offset,
               direction == Direction::Backward ? cufft::backward : cufft::forward);
  }
}

}  // namespace weft::fft
