// Shapes that reach each way of scheduling products, column sums and gathers, which random programs seldom do.

#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/random/choices.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

std::uint64_t next_seed = first_seed();

/// Specialised and generic kernels must give the interpreter's bits, with and without FMA, and so must one
/// under random choices: or more, with WEFT_TEST_CHOICES.
template <class T>
void check_against_interpreter(const Lazy<T>& expression) {
  const SavedSettings saved;
  set_num_threads(3);
  const std::vector<std::string> targets = available_targets();
  for (const std::string& name : {targets.front(), targets.back()}) {
    set_target(name);
    set_backend(Backend::interpreter);
    const Tensor<T> expected = expression;
    set_backend(Backend::jit);
    const auto check = [&](Specialization choice) {
      CAPTURE(name);
      set_specialization(choice);
      if constexpr (is_complex(dtype_of<T>)) {
        CHECK(array_equal(eval(expression), expected));
      } else {
        CHECK(holds(expression, expected));
      }
    };
    check(Specialization::always);
    check(Specialization::never);
    for (std::uint64_t round = 0; name == targets.back() && round < from_environment("WEFT_TEST_CHOICES", 1); ++round) {
      const std::uint64_t seed = next_seed++;
      const ForcedChoices forced(lower_at_random(seed, false));
      INFO("under these choices:\n", to_string(forced.made()));
      check(seed % 3 == 0 ? Specialization::never : Specialization::always);
    }
  }
}

TEST_CASE("a complex target is right when its parts are reshaped from different shapes") {
  using Complex = std::complex<float>;
  const Tensor a = noise({4, 6}, 1);
  const Tensor b = noise({2, 3, 4}, 2);
  for (const Shape& shape : {Shape{6, 4}, {24}, {2, 2, 3, 2}}) {
    CAPTURE(shape);
    check_against_interpreter<Complex>(astype<Complex>(reshape(a + 1, shape)));
    check_against_interpreter<Complex>(make_complex(reshape(a + 1, shape), reshape(b + 1, shape)));
    check_against_interpreter<Complex>(reshape(make_complex(a + 1, a), shape));
  }
  check_against_interpreter<Complex>(astype<Complex>(reshape(sum(a), {1})));
}

TEST_CASE("a product has the same bits however it is cut") {
  // Patches with tails, copied panels, few rows from a wide matrix, a narrow result, and several blocks.
  for (const Shape& size :
       {Shape{53, 131, 70}, {19, 260, 531}, {1, 300, 4200}, {9, 140, 200}, {300, 3, 3}, {7, 8300, 9}}) {
    CAPTURE(size);
    const Tensor a = noise({size[0], size[1]}, 1);
    const Tensor b = noise({size[1], size[2]}, 2);
    check_against_interpreter<float>(matmul(a, b));
    const Tensor a_by_columns = transpose(a);
    const Tensor b_by_columns = transpose(b);
    check_against_interpreter<float>(tanh(matmul(transpose(a_by_columns) * 2, transpose(b_by_columns))));
  }
  check_against_interpreter<double>(matmul(noise<double>({5, 21, 150}), noise<double>({150, 270})));
}

TEST_CASE("the error of a product does not grow with its depth") {
  const std::int64_t depth = 3'000'000;
  const Tensor total =
      matmul(broadcast_to(full<float>({}, 0.1F), {2, depth}), broadcast_to(ones<float>({}), {depth, 2}));
  CHECK(is_near(total, full<float>({2, 2}, 0.1 * depth), 2e-6));
}

TEST_CASE("attention never stores its scores") {
  const Tensor q = empty<float>({12, 1024, 64});
  const Tensor k = empty<float>(q.shape());
  const auto scores = matmul(q, matrix_transpose(k)) * 0.125;
  const auto e = exp(scores - max(scores, -1, keepdims));
  const Explanation why = explain(matmul(e / sum(e, -1, keepdims), k));
  CHECK(why.kernels == 1);
  CHECK(why.temporary_bytes == 0);
  CHECK(why.scratch_bytes < scores.size() * 4 / 10);

  const Tensor small = noise({2, 150, 24});
  check_against_interpreter<float>(matmul(softmax(matmul(small, matrix_transpose(small))), small));
}

TEST_CASE("sums down columns keep their order, as a tree and in groups of rows") {
  for (const std::int64_t rows : {17, 33, 45, 256, 301, 2048 + 131}) {
    CAPTURE(rows);
    const Tensor x = noise({rows, 83});
    check_against_interpreter<float>(sum(x, 0) / astype<float>(sum(x > 0, 0)));
  }
}

TEST_CASE("rows that are fetched ahead stay within their indices") {
  const Tensor table = noise({9000, 40});
  const Tensor ids = tabulate<int>({70, 40}, [](std::int64_t i) { return i * 7919 % 18000 - 9000; });
  check_against_interpreter<float>(sum(table(ids), 1));
  check_against_interpreter<float>(at(table, reshape(ids, -1)).add(table[0]));
}

TEST_CASE("a reduction that two kernels read is computed inside the first") {
  const Tensor x = noise({64, 9000});
  const Lazy top = max(x, -1, keepdims);
  const Lazy loss = mean(top + log(sum(exp(x - top), -1, keepdims)));
  CHECK(explain(loss).kernels == 1);
  check_against_interpreter(loss);
}

TEST_CASE("the ends of a padded row are peeled off, however short the middle") {
  for (const std::int64_t columns : {58, 64, 1031}) {
    const Tensor x = noise({37, columns});
    check_against_interpreter<float>(pad(x, {{1, 0}, {3, 8}}, 7)(_, slice(1, _)) * 2);
    check_against_interpreter<float>(pad(x * x, {{0, 2}, {8, 1}}, PadMode::edge));
  }
}

TEST_CASE("a peeled row may go where an index says") {
  const Tensor base = noise({4, 100});
  const Tensor x = noise({98});
  const Tensor<std::int64_t> row = {2};
  check_against_interpreter<float>(at(base, row).set(pad(x, 1, 7)));
  check_against_interpreter<float>(at(base, row).add(pad(x, 1, PadMode::edge)));
}

TEST_CASE("a long chain of ops that cost nothing overflows no stack") {
  const Tensor x = tabulate<int>({20, 20}, [](std::int64_t i) { return static_cast<int>(i % 7); });
  Lazy<int> same = x;
  for (int step = 0; step < 45'000; ++step) same = floor(same);
  CHECK(holds(matmul(same, x), matmul(x, x)));
}

TEST_CASE("a long chain of slices is cut into stages, unless those would be huge") {
  const auto drop_one_by_one = [](Lazy<std::int64_t> x) {
    for (int step = 0; step < 150; ++step) x = x(slice(1, _));
    return x;
  };
  const Lazy rest = drop_one_by_one(arange(1000));
  CHECK(explain(rest).loops().find("holds") != std::string::npos);
  CHECK(holds(rest, arange(150, 1000)));
  CHECK(holds(drop_one_by_one(arange(std::int64_t{1} << 50))(slice(0, 2)), {150, 151}));
}

TEST_CASE("a sum of integer products over all pairs is a matrix product") {
  const Tensor a = tabulate<std::int64_t>({37, 1, 50}, [](std::int64_t i) { return i * 7919 % 1000 - 500; });
  const Lazy sums = sum(a * a(_, 0), -1) + 1;
  CHECK(explain(sums).loops().find("dot") != std::string::npos);
  check_against_interpreter(sums);
}

TEST_CASE("scans along contiguous rows take their steps side by side") {
  const Tensor x = noise({37, 300});
  CHECK(explain(cumulative_sum(x, 1)).loops().find("transposed block") != std::string::npos);
  check_against_interpreter<float>(exp(cumulative_sum(x * 0.01F, 1)));
  check_against_interpreter<double>(cumulative_prod(flip(astype<double>(x), 1) + 1, 1));
  check_against_interpreter<float>(cumulative_sum(reshape(x, {1, 37, 300})(_, _, slice(7)), 0));
}

TEST_CASE("planes are interleaved into pixels") {
  const Tensor planes = noise({3, 17, 203});
  check_against_interpreter<float>(moveaxis(planes * 2, 0, 2));
}

TEST_CASE("a costly result that a sum also reads is computed once") {
  const Tensor x = noise({2100, 300});
  const Lazy y = tanh(exp(x));
  CHECK(explain(y, sum(y, 0)).temporary_bytes < x.nbytes() / 100);
  const auto [values, totals] = eval(y, sum(y, 0));
  CHECK(holds(y, values));
  CHECK(holds(sum(values, 0), totals));
}

TEST_CASE("a padded formula under a stencil is computed once for each tile") {
  const Tensor x = noise({300, 700});
  const Tensor weights = noise({3, 3});
  const Lazy blurred = sum(sliding_window(pad(exp(x), 1, PadMode::reflect), {3, 3}) * weights, {2, 3});
  CHECK(explain(blurred).kernels == 1);
  CHECK(explain(blurred).temporary_bytes == 0);
  CHECK(explain(blurred).scratch_bytes > 0);
  check_against_interpreter(blurred);
}

}  // namespace
}  // namespace weft::testing
