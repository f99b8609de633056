#include "runtime/dispatch/heat.hpp"

#include <algorithm>
#include <utility>

namespace weft::runtime {
namespace {

constexpr std::uint64_t work_of_a_compile = 50'000'000;
constexpr std::uint64_t nodes_per_compile = 8;  ///< A larger expression takes longer.
constexpr std::uint64_t work_of_a_call = 25'000;
constexpr std::uint64_t fewest_calls = 4;
/// A shape must have done one part in this many of its plan's work.
constexpr std::uint64_t least_share = 8;

/// Whether all that the plan does not know is numbers of steps or the length of one long loop. The code is then the
/// same.
bool lacks_only_a_long_length(const BoundPlan& bound) {
  constexpr std::int64_t long_length = 4096;
  const Program& program = bound.plan->program;
  if (program.lacks_only_steps) return true;
  return bound.sizes.size() == program.size_steps.size() + 1 && bound.sizes[0] >= long_length &&
         program.launches.size() == 1 && bound.sizes[program.launches[0].scratch_bytes] == 0;
}

}  // namespace

void Heat::reset(const BoundPlan& bound, std::size_t nodes, const Settings& settings, Totals& totals) {
  settle();
  if (!bound.is_generic || settings.specialization != Specialization::automatic) return;
  // A recording must learn of each hot shape.
  if (settings.record_file.empty() && lacks_only_a_long_length(bound)) return;
  total_ = &totals[bound.plan->id % totals.size()];
  total_at_start_ = *total_;
  work_ = work_of_a_call + static_cast<std::uint64_t>(work_of(bound));
  done_ = 0;
  needed_ = std::max(fewest_calls * work_, work_of_a_compile * std::max<std::uint64_t>(nodes / nodes_per_compile, 1));
}

void Heat::wait_for(std::shared_ptr<const PlanRequest> request) {
  request_ = std::move(request);
  if (request_ == nullptr) total_ = nullptr;
}

bool Heat::is_due() {
  if (request_ != nullptr) return request_->is_done();
  if (done_ * least_share >= *total_ - total_at_start_) return true;
  total_at_start_ = *total_;
  done_ = 0;
  return false;
}

}  // namespace weft::runtime
