#pragma once

#include <array>
#include <cstdint>
#include <memory>

#include "runtime/dispatch/background.hpp"
#include "runtime/plan/plan.hpp"

namespace weft::runtime {

/// Decides when one shape that runs on a generic plan has earned a plan of its own: once it has done about the work of
/// a compile, and a good share of all that the generic plan did meanwhile. A sweep over many lengths thus compiles
/// none.
class Heat {
 public:
  /// The work that a thread's generic plans have done, by a hash of the plan.
  using Totals = std::array<std::uint64_t, 64>;

  /// Starts counting, if a specialised plan could be faster.
  void reset(const BoundPlan& bound, std::size_t nodes, const Settings& settings, Totals& totals);
  [[nodiscard]] bool is_settled() const { return total_ == nullptr; }

  /// Whether to look for a specialised plan now. The caller then settles, or gives the request to wait for.
  [[nodiscard]] bool count_call() {
    if (is_settled()) return false;
    *total_ += work_;
    done_ += work_;
    return done_ >= needed_ && is_due();
  }
  [[nodiscard]] bool has_requested() const { return request_ != nullptr; }
  void wait_for(std::shared_ptr<const PlanRequest> request);
  void settle() { wait_for(nullptr); }

 private:
  bool is_due();

  std::uint64_t* total_ = nullptr;
  std::uint64_t total_at_start_ = 0;
  std::uint64_t work_ = 0, done_ = 0, needed_ = 0;
  std::shared_ptr<const PlanRequest> request_;
};

}  // namespace weft::runtime
