// The Calls for matrices of up to 8 by 8. The compiler replaces them in a long batch.

#include <deque>

#include "linalg/bodies.hpp"
#include "linalg/gradients.hpp"
#include "linalg/routines.hpp"

namespace weft::linalg::routines {
namespace {

using graph::small::largest_order;
using graph::small::Method;

template <Method method>
void small_shapes(CallInputs inputs, std::span<CallArray> results) {
  results.back() = numbers_like(inputs);
  if (method == Method::Determinant) return;
  results[0] = failure;
  results[1] = numbers_like(inputs, inputs.back().shape);
}

template <Method method>
constexpr auto small_body = []<class T>(CallInputs inputs, CallResults results) {
  using Number = std::conditional_t<is_complex(dtype_of<T>), graph::small::Pair<RealOf<T>>, T>;
  const auto numbers = [](const CallArray& array) { return static_cast<Number*>(array.data); };
  graph::small::Matrix<RealOf<T>, Number> matrix(static_cast<int>(inputs[0].shape[0]), numbers(inputs[0]));
  matrix.run(method, numbers(inputs.back()), numbers(results.back()));
  if constexpr (method != Method::Determinant) set_failure(results, matrix.has_failed());
};

struct SmallCalls {
  SmallCalls() {
    add<Method::Solve>({2, 1}, 2, gradients::solve);
    add<Method::Substitute>({2, 1}, 2, gradients::solve_upper);
    add<Method::Inverse>({2}, 2, gradients::inverse);
    add<Method::Adjugate>({2}, 2, gradients::adjugate);
    add<Method::Determinant>({2}, 1, gradients::determinant);
    add<Method::Cholesky>({2}, 2, gradients::cholesky);
  }

  template <Method method>
  void add(const Axes& ranks, int result_count, AnyLazy (*gradient)(const CallGradient&)) {
    for (int order = 1; order <= largest_order; ++order) {
      const std::string name = call_name(method, order);
      calls.emplace_back(CallDefinition{.name = name,
                                        .ranks = ranks,
                                        .result_count = result_count,
                                        .shapes = small_shapes<method>,
                                        .cpu = for_each_dtype<small_body<method>>,
                                        .gradient = gradient,
                                        .cost = 20});
    }
  }

  std::deque<Call> calls;  ///< By method, and then by order.
};

const SmallCalls small_calls;

}  // namespace

const Call& for_small(Method method, std::int64_t order) {
  return small_calls.calls[static_cast<std::size_t>(static_cast<int>(method) * largest_order + order - 1)];
}

}  // namespace weft::linalg::routines
