#pragma once

// Transforms of one contiguous row. The only file that knows FFTW's interface is plans.cpp.

#include <cstdint>
#include <memory>

namespace weft::fft {

/// None divides by the length.
enum class Direction : std::uint8_t { Forward, Backward, FromReal, ToReal };

/// It depends on the length and the CPU alone, and on no timing, so the same input gives the same bits.
template <class Real>
class Plan {
 public:
  /// From a cache of those used last. Any thread may call it, and use the plan.
  [[nodiscard]] static std::shared_ptr<const Plan> of(Direction direction, std::int64_t length);
  /// The same, and with no lock if it is the one that this thread asked for last. It lives until the thread asks again.
  [[nodiscard]] static const Plan& for_one_row(Direction direction, std::int64_t length);

  Plan(Direction direction, std::int64_t length);
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan();

  /// The arrays may have any alignment, and do not overlap. The input stays as it is.
  void run(const Real* input, Real* output) const;

 private:
  Direction direction_;
  std::int64_t length_;
  void* library_plan_;
};

}  // namespace weft::fft
