#include "fft/plans.hpp"

#include <algorithm>
#include <list>
#include <new>
#include <optional>
#include <utility>

#include <fftw3.h>

#include "core/process/lifetime.hpp"
#include "core/storage/memory.hpp"

/// FFTW's function for `Real`.
#define WEFT_FFTW(name) for_precision<Real>(fftwf_##name, fftw_##name)

namespace weft::fft {
namespace {

template <class Real>
constexpr auto for_precision(auto narrow, auto wide) {
  if constexpr (sizeof(Real) == 4) {
    return narrow;
  } else {
    return wide;
  }
}

template <class Real>
using LibraryPlan = std::conditional_t<sizeof(Real) == 4, fftwf_plan, fftw_plan>;

template <class Real>
auto as_complex(const Real* parts) {
  return reinterpret_cast<Real(*)[2]>(const_cast<Real*>(parts));
}

/// How many real numbers the input and the output have.
std::pair<std::size_t, std::size_t> sizes_of(Direction direction, std::int64_t length) {
  const auto whole = static_cast<std::size_t>(length), half = 2 * (whole / 2 + 1);
  if (direction == Direction::FromReal) return {whole, half};
  if (direction == Direction::ToReal) return {half, whole};
  return {2 * whole, 2 * whole};
}

bool is_aligned(const void* address) { return reinterpret_cast<std::uintptr_t>(address) % 16 == 0; }

}  // namespace

// FFTW's planner is not safe among threads.
template <class Real>
Plan<Real>::Plan(Direction direction, std::int64_t length) : direction_(direction), length_(length) {
  const auto [input_size, output_size] = sizes_of(direction, length);
  const runtime::Workspace<Real> input(input_size), output(output_size);  // An estimate touches neither.
  const auto n = static_cast<int>(length);
  const auto held = runtime::lock(runtime::Lock::Transforms);
  if (direction == Direction::FromReal) {
    library_plan_ = WEFT_FFTW(plan_dft_r2c_1d)(n, input.data(), as_complex(output.data()), FFTW_ESTIMATE);
  } else if (direction == Direction::ToReal) {
    library_plan_ = WEFT_FFTW(plan_dft_c2r_1d)(n, as_complex(input.data()), output.data(), FFTW_ESTIMATE);
  } else {
    library_plan_ =
        WEFT_FFTW(plan_dft_1d)(n, as_complex(input.data()), as_complex(output.data()),
                               direction == Direction::Forward ? FFTW_FORWARD : FFTW_BACKWARD, FFTW_ESTIMATE);
  }
  if (library_plan_ == nullptr) throw std::bad_alloc();
}

template <class Real>
Plan<Real>::~Plan() {
  const auto held = runtime::lock(runtime::Lock::Transforms);
  WEFT_FFTW(destroy_plan)(static_cast<LibraryPlan<Real>>(library_plan_));
}

template <class Real>
std::shared_ptr<const Plan<Real>> Plan<Real>::of(Direction direction, std::int64_t length) {
  constexpr int most_plans = 64;
  constexpr std::int64_t most_elements = 1 << 23;
  using Plans = std::list<std::shared_ptr<const Plan>>;
  Plans& latest_first = runtime::immortal<Plans>();
  Plans dropped;  // They are destroyed after the lock is released.
  auto held = runtime::lock(runtime::Lock::Transforms);
  const auto found = std::ranges::find_if(
      latest_first, [=](const auto& plan) { return plan->direction_ == direction && plan->length_ == length; });
  if (found != latest_first.end()) {
    latest_first.splice(latest_first.begin(), latest_first, found);
    return latest_first.front();
  }
  held.unlock();
  Plans made = {std::make_shared<const Plan>(direction, length)};
  held.lock();
  latest_first.splice(latest_first.begin(), made);
  auto kept = std::next(latest_first.begin());
  for (std::int64_t count = 1, elements = 0; kept != latest_first.end() && count < most_plans; ++count, ++kept) {
    if ((elements += (*kept)->length_) > most_elements) break;
  }
  dropped.splice(dropped.end(), latest_first, kept, latest_first.end());
  return latest_first.front();
}

template <class Real>
const Plan<Real>& Plan<Real>::for_one_row(Direction direction, std::int64_t length) {
  auto& last = runtime::per_thread<std::shared_ptr<const Plan>>();
  if (last == nullptr || last->direction_ != direction || last->length_ != length) last = of(direction, length);
  return *last;
}

template <class Real>
void Plan<Real>::run(const Real* input, Real* output) const {
  const auto [input_size, output_size] = sizes_of(direction_, length_);
  if (!is_aligned(output)) {
    const runtime::Workspace<Real> aligned(output_size);
    run(input, aligned.data());
    std::ranges::copy(aligned.items(), output);
    return;
  }
  // A transform to real numbers overwrites its input.
  std::optional<runtime::Workspace<Real>> copy;
  if (!is_aligned(input) || direction_ == Direction::ToReal) {
    std::copy_n(input, input_size, copy.emplace(input_size).data());
    input = copy->data();
  }
  const auto plan = static_cast<LibraryPlan<Real>>(library_plan_);
  if (direction_ == Direction::FromReal)
    return WEFT_FFTW(execute_dft_r2c)(plan, const_cast<Real*>(input), as_complex(output));
  if (direction_ == Direction::ToReal) return WEFT_FFTW(execute_dft_c2r)(plan, as_complex(input), output);
  WEFT_FFTW(execute_dft)(plan, as_complex(input), as_complex(output));
}

template class Plan<float>;
template class Plan<double>;

}  // namespace weft::fft
