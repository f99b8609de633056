#include "runtime/calls/refusal.hpp"

#include <string>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/check.hpp"

namespace weft::calls {

void refuse(Refusal refusal, std::int64_t index, std::int64_t extent, const Coordinates& place) {
  const std::string matrix = place.size() > 1    ? fmt::format("matrix {} of the batch", to_string(place))
                             : place.size() == 1 ? fmt::format("matrix {} of the batch", place[0])
                             : index > 1         ? fmt::format("matrix {} of the batch", index - 1)
                                                 : "the matrix";
  switch (refusal) {
    case Refusal::steps:
      throw Error(fmt::format(
          "while_loop: the condition still holds after the limit of {} steps; if it needs more, pass a larger limit as "
          "the last argument",
          extent));
    case Refusal::singular_solve:
      throw LinAlgError(fmt::format("solve: {} is singular; lstsq takes such a system", matrix));
    case Refusal::singular_triangle: throw LinAlgError(fmt::format("solve_triangular: {} is singular", matrix));
    case Refusal::singular_inverse:
      throw LinAlgError(fmt::format("inv: {} is singular; pinv takes such a one", matrix));
    case Refusal::indefinite: throw LinAlgError(fmt::format("cholesky: {} is not positive definite", matrix));
    case Refusal::no_convergence: throw LinAlgError(fmt::format("the decomposition of {} did not converge", matrix));
    case Refusal::quantile: throw Error("a quantile must be from 0 to 1, and a percentile from 0 to 100");
    case Refusal::unordered_samples: throw Error("interp: xp decreases or has a NaN; sort it, and fp along with it");
    case Refusal::only_nans: throw Error("nanargmin or nanargmax: a slice has only NaNs");
    case Refusal::parameter:
      throw Error("Generator: an array has a parameter that is outside its distribution's range");
    case Refusal::weights:
      throw Error("choice: the weights must be finite and not negative, and enough of them must be positive");
  }
  runtime::fail("a refusal has no message");
}

}  // namespace weft::calls
