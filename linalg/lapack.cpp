#include "linalg/lapack.hpp"

namespace weft::linalg {

void fill_with_nans(CallResults results) {
  for (const CallArray& result : results) {
    const auto bytes = static_cast<std::size_t>(result.size * size_of(result.dtype));
    visit_dtype(real_dtype(result.dtype), [&]<class T>(T) {
      std::fill_n(static_cast<T*>(result.data), bytes / sizeof(T), std::numeric_limits<T>::quiet_NaN());
    });
  }
}

}  // namespace weft::linalg
