#pragma once

// The steps of random programs that select ranks, draw by rejection, and call the libraries beside the runtime.

#include <string>

#ifdef WEFT_TEST_HAS_EXTENSIONS
#include <weft/fft.hpp>
#include <weft/linalg.hpp>
#endif

#include "tests/support/random/steps.hpp"

namespace weft::testing {

inline void add_ranks(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  Dice& dice = draft.dice;
  const std::int64_t axis = dice.below(x.rank()), rank = dice.below(x.shape()[axis]);
  const double q = dice.pick({0.0, 0.25, 0.7, 1.0});
  switch (dice.below(3)) {
    case 0: draft.add(quantile(x.lazy(), q, axis), fmt::format("quantile({}, {}, {})", x, q, axis)); break;
    case 1: draft.add(nanquantile(x.lazy(), q, axis), fmt::format("nanquantile({}, {}, {})", x, q, axis)); break;
    default: draft.add(partition(x.lazy(), rank, axis), fmt::format("partition({}, {}, {})", x, rank, axis));
  }
}

inline void add_rejected_draws(Draft& draft, const Value& x) {
  if (x.size() > 3000) return;  // The interpreter takes every step for all elements.
  const std::uint64_t seed = draft.dice.bits() % 1000;
  const double mean = draft.dice.pick({0.5, 4.0, 30.0});
  const std::string arguments = fmt::format("({}, {})", spell(x.shape()), mean);
  if (draft.dice.percent(50)) {
    draft.add(Generator(seed).gamma(x.shape(), mean), fmt::format("Generator({}).gamma{}", seed, arguments));
  } else {
    draft.add(Generator(seed).poisson(x.shape(), mean), fmt::format("Generator({}).poisson{}", seed, arguments));
  }
}

#ifdef WEFT_TEST_HAS_EXTENSIONS

inline void add_small_matrices(Draft& draft, const Value& x) {
  Dice& dice = draft.dice;
  const bool is_square = x.rank() >= 2 && x.shape()[-1] == x.shape()[-2] && x.shape()[-1] <= 8 && x.size() > 0;
  const DType dtype = dice.pick({DType::Float32, DType::Float64, DType::Float64, DType::Complex64});
  const std::int64_t n = is_square ? x.shape()[-1] : dice.between(1, is_complex(dtype) || dice.percent(80) ? 4 : 8);
  const Value a = is_square ? x
                            : draft.new_operand(dtype, dice.percent(70) ? Shape{draft.extent(60, 130), n, n}
                                                                        : Shape{draft.extent(2, 9), 35, n, n});
  if (dice.percent(30)) {
    draft.add(linalg::det(a.lazy()), fmt::format("linalg::det({})", a));
    return;
  }
  // A large diagonal keeps it regular, and flipped it needs pivoting. It is no step, which a loop could replace.
  const AnyLazy regular = where(abs(a.lazy()) < 1, a.lazy(), 0) + 9 * eye<float>(n);
  const std::string text = fmt::format("where(abs({0}) < 1, {0}, 0) + 9 * eye<float>({1})", a, n);
  const Value b = draft.new_operand(dtype, dice.percent(50) ? Shape{n} : Shape{n, 3});
  switch (dice.below(4)) {
    case 3:
      draft.add(linalg::solve_triangular(regular, b.lazy()), fmt::format("linalg::solve_triangular({}, {})", text, b));
      break;
    case 0: draft.add(linalg::cholesky(regular), fmt::format("linalg::cholesky({})", text)); break;
    case 1: draft.add(linalg::inv(flip(regular, -2)), fmt::format("linalg::inv(flip({}, -2))", text)); break;
    default:
      draft.add(linalg::solve(flip(regular, -1), b.lazy()), fmt::format("linalg::solve(flip({}, -1), {})", text, b));
  }
}

inline void add_transform(Draft& draft, const Value& x) {
  if (x.rank() == 0 || x.size() == 0) return;
  const std::int64_t axis = draft.dice.below(x.rank());
  if (draft.dice.percent(50)) {
    draft.add(fft::fft(x.lazy(), axis), fmt::format("fft::fft({}, {})", x, axis));
  } else if (is_complex(x.dtype())) {
    const std::int64_t length = x.shape()[axis] + 1;
    draft.add(fft::irfft(x.lazy(), axis, Length{length}),
              fmt::format("fft::irfft({}, {}, Length{{{}}})", x, axis, length));
  } else {
    draft.add(fft::rfft(x.lazy(), axis), fmt::format("fft::rfft({}, {})", x, axis));
  }
}

#endif

}  // namespace weft::testing
