// Attention in one pass, against the same formula in double.

#include "tests/runtime/gpu/support.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// The bounds of docs/gpu.md, for values of at most 2 and scores that are not large.
template <class T>
constexpr double bound = std::is_same_v<T, float>     ? 2e-5
                         : std::is_same_v<T, float16> ? 0x1p-9
                                                      : 0x1p-6;

template <class T, class Formula>
void check_attention(const Formula& formula, const Tensor<T>& q, const Tensor<T>& k, const Tensor<T>& v) {
  const Tensor<T> x = q.to(gpu), y = k.to(gpu), z = v.to(gpu);
  const Explanation plan = explain(formula(x, y, z));
  CHECK(has(plan.loops(), "= attention("));
  const Tensor<double> expected = formula(eval(astype<double>(q)), eval(astype<double>(k)), eval(astype<double>(v)));
  const Tensor<double> got = astype<double>(to_device(formula(x, y, z), cpu));
  CHECK(holds(isnan(got), eval(isnan(expected))));
  CHECK(item(max(where(isnan(got), 0, abs(got - expected)))) <= bound<T>);
}

auto scores_of(const auto& q, const auto& k) { return matmul(q, matrix_transpose(k)) * 0.125; }

auto causal(const auto& scores) {
  return where(arange(scores.shape()[-1]) <= arange(scores.shape()[-2])(_, newaxis), scores, -INFINITY);
}

const auto plain = [](const auto& q, const auto& k, const auto& v) { return matmul(softmax(scores_of(q, k), -1), v); };

template <class T>
Tensor<T> narrow_sample(const Shape& shape, std::uint64_t seed) {
  return astype<T>(sample(shape, seed));
}

template <class T>
void check_random_attention(Dice& dice) {
  const auto width = [&] { return dice.below(3) == 0 ? dice.between(2, 128) : 16 << dice.below(4); };
  const std::int64_t heads = dice.between(1, 2), rows = dice.between(16, 140), depth = width(), columns = width();
  const std::int64_t keys = dice.below(3) == 0 ? 128 : dice.between(32, 200);
  INFO(fmt::format("{} heads, {} rows, {} keys, depth {}, {} columns", heads, rows, keys, depth, columns));
  const Tensor q = narrow_sample<T>({heads, rows, depth}, 0);
  const Tensor k = narrow_sample<T>({dice.below(2) == 0 ? heads : 1, keys, depth}, 1);
  const Tensor v = narrow_sample<T>({k.shape()[0], keys, columns}, 2);
  const auto transposed = [](const auto& x) { return eval(matrix_transpose(x) + 0).to(cpu); };
  switch (dice.below(5)) {
    case 0: return check_attention(plain, q, k, v);
    case 1:
      return check_attention(
          [](auto&& x, auto&& y, auto&& z) { return matmul(softmax(causal(scores_of(x, y)), -1), z); }, q, k, v);
    case 2:
      return check_attention<T>(
          [](auto&& x, auto&& y, auto&& z) {
            return plain(matrix_transpose(x), matrix_transpose(y), matrix_transpose(z));
          },
          transposed(q), transposed(k), transposed(v));
    case 3:
      return check_attention(
          [](auto&& x, auto&& y, auto&& z) {
            const auto scores = scores_of(x, y);
            const auto weights = exp(scores - max(scores, -1, keepdims));
            return matmul(weights * (0.5 / sum(weights, -1, keepdims)), z);
          },
          q, k, v);
    default:
      return check_attention(
          [](auto&& x, auto&& y, auto&& z) {
            const auto scores = 4 * tanh(scores_of(-x, y) / 4) + matrix_transpose(z(_, _, slice(1)));
            const auto weights = exp(scores - max(scores, -1, keepdims));
            return matmul(weights, z) / sum(weights, -1, keepdims);
          },
          q, k, v);
  }
}

TEST_CASE("random shapes, layouts and spellings") {
  constexpr void (*checks[])(Dice&) = {check_random_attention<bfloat16>, check_random_attention<float>,
                                       check_random_attention<float16>};
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count_or(360) / 20; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    checks[seed % std::size(checks)](dice);
  }
}

TEST_CASE_TEMPLATE("many heads take larger tiles", T, bfloat16, float) {
  check_attention(plain, narrow_sample<T>({1, 65600, 2}, 0), narrow_sample<T>({1, 33, 2}, 1),
                  narrow_sample<T>({1, 33, 2}, 2));
}

TEST_CASE_TEMPLATE("keys beyond one block of a dot share one softmax", T, bfloat16, float) {
  const SavedSettings saved;
  for (const Specialization choice : {Specialization::always, Specialization::never}) {
    set_specialization(choice);
    check_attention(plain, narrow_sample<T>({16, 4}, 0), narrow_sample<T>({8200, 4}, 1),
                    narrow_sample<T>({8200, 4}, 2));
  }
}

TEST_CASE_TEMPLATE("masks and NaNs act as in the formula", T, bfloat16, float) {
  const auto masked_early = [](const auto& q, const auto& k, const auto& v) {
    const auto key = arange(150);
    const auto row = arange(40)(_, newaxis);
    // Row 0 has no key, and the others have none in the first slabs.
    return matmul(softmax(where((key >= 130) & (row > 0), scores_of(q, k), -INFINITY), -1), v);
  };
  Tensor q = narrow_sample<T>({40, 32}, 0);
  q(7, 3) = T(NAN);
  check_attention(masked_early, q, narrow_sample<T>({150, 32}, 1), narrow_sample<T>({150, 32}, 2));
}

TEST_CASE("it stores no scores, unless something else reads them") {
  const View x = empty(spec<bfloat16>({48, 2048, 64}, gpu));
  const View q = x(slice(24)), k = x(slice(24, _));
  CHECK(explain(plain(q, k, k)).temporary_bytes == 0);
  CHECK(explain(plain(q, k, k)).kernels == 1);
  const auto weights = softmax(scores_of(q, k), -1);
  CHECK_FALSE(has(explain(weights, matmul(weights, k)).loops(), "= attention("));
  CHECK_FALSE(has(explain(matmul(softmax(scores_of(q, k), -2), k)).loops(), "= attention("));
}

}  // namespace
}  // namespace weft::testing
