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

/// A whole batch where cuFFT can take it: aligned as a complex number, even if it is real.
class AlignedArray {
 public:
  AlignedArray(Gpu& gpu, const CallArray& array, std::int64_t count, bool needs_a_copy)
      : gpu_(gpu),
        given_(std::bit_cast<Address>(array.data)),
        bytes_(static_cast<std::size_t>(count * array.size * size_of(array.dtype))) {
    if (needs_a_copy || given_ % static_cast<Address>(size_of(complex_dtype(array.dtype))) != 0)
      copy_.emplace(gpu, bytes_);
  }

  [[nodiscard]] Address address() const { return copy_ ? copy_->address() : given_; }
  void copy_in() const { gpu_.copy(address(), given_, copy_ ? bytes_ : 0); }
  void copy_out() const { gpu_.copy(given_, address(), copy_ ? bytes_ : 0); }

 private:
  Gpu& gpu_;
  Address given_;
  std::size_t bytes_;
  std::optional<Buffer> copy_;
};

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

  const AlignedArray from(gpu, input, count, is_to_real), to(gpu, result, count, false);
  from.copy_in();
  if (is_to_real) make_hermitian(gpu, from.address(), input.dtype, length, count);
  for (std::int64_t turn = 0; turn < (loops_over_columns ? columns : count); ++turn) {
    // Only complex transforms take several turns, and their two arrays are alike.
    const auto offset = static_cast<Address>(turn * (loops_over_columns ? 1 : input.size) * size_of(input.dtype));
    plan.queue(from.address() + offset, to.address() + offset,
               direction == Direction::Backward ? cufft::backward : cufft::forward);
  }
  to.copy_out();
}

}  // namespace weft::fft
