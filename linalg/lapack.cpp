#include "linalg/lapack.hpp"

#include "core/process/lifetime.hpp"

// Null with another LAPACK, which then keeps its own setting.
extern "C" [[gnu::weak]] int openblas_get_num_threads();
extern "C" [[gnu::weak]] void openblas_set_num_threads(int count);

namespace weft::linalg {
namespace {

// The count is one for the process, and must not change under a routine. So bodies that overlap share the first's.
int running_bodies = 0;
int count_before = 0;

}  // namespace

BlasThreads::BlasThreads() {
  if (openblas_set_num_threads == nullptr) return;
  const int wanted = runtime::free_threads();
  const auto held = runtime::lock(runtime::Lock::Blas);
  if (running_bodies++ > 0) return;
  count_before = openblas_get_num_threads();
  openblas_set_num_threads(wanted);
}

BlasThreads::~BlasThreads() {
  if (openblas_set_num_threads == nullptr) return;
  const auto held = runtime::lock(runtime::Lock::Blas);
  if (--running_bodies == 0) openblas_set_num_threads(count_before);
}

void fill_with_nans(CallResults results) {
  for (const CallArray& result : results) {
    const auto bytes = static_cast<std::size_t>(result.size * size_of(result.dtype));
    visit_dtype(real_dtype(result.dtype), [&]<class T>(T) {
      std::fill_n(static_cast<T*>(result.data), bytes / sizeof(T), std::numeric_limits<T>::quiet_NaN());
    });
  }
}

}  // namespace weft::linalg
