#pragma once

// What the files that run a plan on the CPU share.

#include <cstddef>
#include <cstdint>

#include "runtime/plan/plan.hpp"

namespace weft::runtime {

/// This thread's memory for the values of one tile, or a block of the user's resource for it.
class ScratchLoan {
 public:
  explicit ScratchLoan(std::size_t bytes);
  ScratchLoan(const ScratchLoan&) = delete;
  ScratchLoan& operator=(const ScratchLoan&) = delete;
  ~ScratchLoan();

  /// Takes this thread's memory now, so that a lack of it shows before any work is taken.
  static void reserve(std::size_t bytes);
  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  Block own_;
  std::byte* data_ = nullptr;
};

/// Launches [first, last), among which each loop runs those of its step.
void run_launches(const Plan& plan, std::size_t first, std::size_t last, const std::uint64_t* arguments,
                  const std::int64_t* sizes, Runner runner);

/// The launch of a loop.
void run_repeat(const Plan& plan, std::size_t index, const std::uint64_t* arguments, const std::int64_t* sizes,
                Runner runner);

}  // namespace weft::runtime
