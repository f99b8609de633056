// Products on the tensor cores and in cuBLASLt. Small whole numbers add up exactly in any order, so those give the
// CPU's bits.

#include "tests/runtime/gpu/support.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

template <class T>
Tensor<T> whole_numbers(const Shape& shape, std::uint64_t seed = 0) {
  const Tensor values = sample(shape, seed);
  if (is_float(dtype_of<T>)) return astype<T>(round(values * 2));
  return astype<T>(astype<int>(values * 200));
}

/// How a batch of matrices lies in memory.
struct Placing {
  explicit Placing(Dice& dice)
      : is_transposed(dice.below(2) == 0), margin(dice.below(3) == 0 ? dice.between(1, 2) * dice.between(1, 16) : 0) {}

  [[nodiscard]] Shape stored(std::int64_t batch, std::int64_t rows, std::int64_t columns) const {
    return {batch, is_transposed ? columns : rows, (is_transposed ? rows : columns) + margin};
  }
  template <class T>
  Lazy<T> operator()(const Tensor<T>& x) const {
    const auto part = x(_, _, slice(margin, _));
    return is_transposed ? Lazy<T>(matrix_transpose(part)) : Lazy<T>(part);
  }

  bool is_transposed;
  std::int64_t margin;
};

template <class Left, class Right, class Sum>
void check_random_product(Dice& dice) {
  const auto extent = [&](std::int64_t most) {
    const std::int64_t any = dice.between(33, most);
    return dice.below(2) == 0 ? any : (any + 31) / 32 * 32;
  };
  const std::int64_t batch = dice.between(1, 2), rows = extent(150), columns = extent(150), depth = extent(300);
  const Placing left(dice), right(dice);
  const std::uint64_t form = dice.below(4);
  set_specialization(dice.below(4) == 0 ? Specialization::never : Specialization::always);
  const auto formula = [&](const Tensor<Left>& a, const Tensor<Right>& b) -> Lazy<Sum> {
    const Lazy<Left> factor = form == 1 ? Lazy<Left>(left(a) + left(a)) : left(a);
    const auto product = matmul(astype<Sum>(factor), astype<Sum>(right(b)));
    if (form == 2) return matrix_transpose(maximum(product, 1) + product(_, slice(1), _));
    return form == 3 ? Lazy<Sum>(product - max(product, -1, keepdims)) : Lazy<Sum>(product);
  };
  const Tensor a = whole_numbers<Left>(left.stored(batch, rows, depth));
  const Tensor b = whole_numbers<Right>(right.stored(dice.below(2) == 0 ? batch : 1, depth, columns), 1);
  CHECK(agrees(formula, a, b));
  CHECK(has(explain(formula(a.to(gpu), b.to(gpu))).loops(), "on tensor cores"));
}

TEST_CASE("random products on the tensor cores") {
  const SavedSettings saved;
  set_gpu_options({.tf32 = true});
  constexpr void (*checks[])(Dice&) = {check_random_product<bfloat16, bfloat16, float>,
                                       check_random_product<float16, float16, float16>,
                                       check_random_product<float, float, float>,
                                       check_random_product<std::int8_t, std::int8_t, std::int32_t>,
                                       check_random_product<std::uint8_t, std::int8_t, std::int64_t>,
                                       check_random_product<std::uint8_t, std::uint8_t, std::uint8_t>};
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count_or(360) / 20; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    checks[seed % std::size(checks)](dice);
  }
}

const auto product = [](const auto& a, const auto& b) { return matmul(a, b); };

TEST_CASE("large tiles, thin sides and long sums") {
  CHECK(agrees(product, whole_numbers<bfloat16>({1400, 40}), whole_numbers<bfloat16>({40, 3100})));
  CHECK(agrees(product, whole_numbers<float16>({5, 200}), whole_numbers<float16>({200, 300})));
  CHECK(agrees(product, whole_numbers<bfloat16>({40, 4200}), whole_numbers<bfloat16>({4200, 40})));
}

TEST_CASE("factors that are moved or chosen after their cast, as in a gradient, are still narrow") {
  const auto picked = [](auto& a, auto& i) { return matmul(astype<float>(a)(i), transpose(astype<float>(a))); };
  const auto passed_back = [](auto& a, auto& w, auto& y) { return vjp(matmul(a, w), y, w); };
  const Tensor a = whole_numbers<bfloat16>({50, 40}), w = whole_numbers<bfloat16>({40, 40});
  const Tensor ids = sample_indices({60}, 50);
  CHECK(agrees(picked, a, ids));
  CHECK(agrees(passed_back, a, w, a));
  const Tensor x = a.to(gpu), y = w.to(gpu);
  const Tensor i = ids.to(gpu);
  CHECK(has(explain(picked(x, i)).loops(), "on tensor cores"));
  CHECK(has(explain(passed_back(x, y, x)).loops(), "on tensor cores"));
}

TEST_CASE("products of narrow floats are within their bound, and the same each time") {
  const Tensor a = astype<bfloat16>(sample({70, 500})), b = astype<bfloat16>(sample({500, 90}));
  const auto in_float = [&] { return matmul(astype<float>(a.to(gpu)), astype<float>(b.to(gpu))).to(cpu); };
  const Tensor error = abs(in_float() - matmul(astype<double>(a), astype<double>(b)));
  CHECK(item(all(error <= 500 * 0x1p-23 * matmul(abs(astype<double>(a)), abs(astype<double>(b))))));
  CHECK(holds(in_float(), in_float()));
}

TEST_CASE("floats keep all their digits unless TF32 is asked for") {
  const Tensor a = sample({64, 64}), b = sample({64, 64}, 1);
  CHECK(agrees(product, a, b));
  const SavedSettings saved;
  set_gpu_options({.tf32 = true});
  const Tensor error = abs(matmul(a.to(gpu), b.to(gpu)).to(cpu) - matmul(a, b));
  CHECK(item(max(error)) > 1e-4);
  CHECK(item(all(error <= 0x1p-10 * matmul(abs(a), abs(b)))));
}

TEST_CASE("an infinity beside a factor stays out of the product") {
  Tensor a = full({70, 104}, bfloat16(INFINITY));
  a(slice(60), slice(72)) = whole_numbers<bfloat16>({60, 72});
  CHECK(agrees([](auto& x) { return matmul(x(slice(60), slice(72)), transpose(x(slice(60), slice(72)))); }, a));
}

TEST_CASE_TEMPLATE("large products go to the library", T, bfloat16, float, double) {
  const SavedSettings saved;
  set_gpu_options({.libraries = true});
  const auto is_for_library = [](const auto& formula) { return has(explain(formula).loops(), "cuBLASLt"); };
  const Tensor a = whole_numbers<T>({2, 520, 528}), b = whole_numbers<T>({2, 528, 536}, 1);
  const auto shifted = [](auto& x, auto& y) { return matmul(x(_, slice(8, _), slice(8, _)), y[1](slice(8, _))); };
  const auto transposed = [](auto& x, auto& y) { return matmul(matrix_transpose(y), matrix_transpose(x + x)) + 1; };
  CHECK(agrees(shifted, a, b));
  CHECK(agrees(transposed, a, b));
  const Tensor x = a.to(gpu), y = b.to(gpu);
  CHECK((is_for_library(shifted(x, y)) && is_for_library(transposed(x, y))));
  set_gpu_options({.libraries = false});
  CHECK_FALSE(is_for_library(shifted(x, y)));
}

}  // namespace
}  // namespace weft::testing
