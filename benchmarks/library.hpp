#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "benchmarks/workloads.hpp"

namespace bench {

/// One library's way to do one workload.
struct Kernel {
  /// The part that is timed.
  std::function<void()> run;
  /// Figures to report beside the time.
  std::map<std::string, std::int64_t> counters = {};
};

/// A contestant. Each function sets up views of the workload's buffers, and does no arithmetic.
class Library {
 public:
  virtual ~Library() = default;
  [[nodiscard]] virtual Kernel prepare(const Triad& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const BiasGelu& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const Adam& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const TransposeAdd& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const Softmax& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const LayerNorm& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const NearestCentroid& work) const = 0;
  [[nodiscard]] virtual Kernel prepare(const Jacobi& work) const = 0;
};

std::unique_ptr<Library> make_weft();
std::unique_ptr<Library> make_eigen();
std::unique_ptr<Library> make_xtensor();
std::unique_ptr<Library> make_hand_loops(int threads);

}  // namespace bench
