#include <complex>
#include <cstdint>
#include <sstream>
#include <vector>

#include "tests/support/checks.hpp"

namespace weft::testing {
namespace {

/// [[1 -- 3] [-- -- --] [4 8 --]], with values under the mask that would spoil any result.
Masked<float> sample() {
  return {Tensor<float>{{1, nan32, 3}, {inf32, -99, 0}, {4, 8, 99}},
          Tensor<bool>{{false, true, false}, {true, true, true}, {false, false, true}}};
}

TEST_CASE("elementwise operations join masks") {
  const Tensor<int> x = {1, 2, 3, 4};
  const auto a = masked(x, {false, true, false, false});
  const auto b = masked(10 * x, x == 3);
  CHECK(to_string(a + b) == "[11 -- -- 44]");
  CHECK(to_string(1 / (a - 1)) == "[inf -- 0.5 0.3333333333333333]");
  CHECK(to_string(a < 2) == "[True -- False False]");
  CHECK(to_string(clip(pow(a, 2), _, b - 25)) == "[-15 -- -- 15]");
  CHECK(to_string(imag(astype<float>(a))) == "[0.0 -- 0.0 0.0]");
  CHECK(to_string(masked(a, x > 3)) == "[1 -- 3 --]");
  CHECK(to_string(a(slice(2)) + zeros<int>({2, 1})) == "[[1 --]\n [1 --]]");
  CHECK(to_string(masked_invalid(Tensor<float>{nan32, 1, inf32})) == "[-- 1.0 --]");
  CHECK(holds(filled(a * b, -1), {10, -1, -1, 160}));
  CHECK(holds(mask_of(x), {false, false, false, false}));
  CHECK(array_equal(a, Tensor{1, 0, 3, 4}));
  CHECK(allclose(b, 10 * a));
  CHECK_ERROR(ShapeError, masked(x, zeros<bool>({2, 4})), "masked", "(2, 4)", "(4,)");
  CHECK_ERROR(ShapeError, filled(a, zeros<int>({3})), "filled", "(3,)");

  SUBCASE("where takes the mask of the operand that it chooses") {
    CHECK(to_string(where(x > 2, a, b)) == "[10 20 3 4]");
    CHECK(to_string(where(a > 1, b, 0)) == "[0 -- -- 40]");
  }
  SUBCASE("with a dtype that is known at run time") {
    const auto any = masked(AnyTensor(x), x == 2);
    CHECK(item(sum(any * 2)) == 16);
    CHECK(to_string(Masked<float>(astype(any, DType::Int8))) == "[1.0 -- 3.0 4.0]");
  }
}

TEST_CASE("reductions skip masked elements, and a line of them gives a masked result") {
  const Masked m = sample();
  CHECK(to_string(sum(m, 1)) == "[4.0 -- 12.0]");
  CHECK(to_string(prod(m, 1)) == "[3.0 -- 32.0]");
  CHECK(to_string(mean(m, 1, keepdims)) == "[[2.0]\n [--]\n [6.0]]");
  CHECK(to_string(var(m, 1)) == "[1.0 -- 4.0]");
  CHECK(to_string(stddev(m, 0)) == "[1.5 0.0 0.0]");
  CHECK(to_string(var(m, 0, Correction{1})) == "[4.5 -- --]");
  CHECK(to_string(min(m, 1)) == "[1.0 -- 4.0]");
  CHECK(to_string(max(astype<int>(m), 1)) == "[3 -- 8]");
  CHECK(to_string(all(m > 2, 1)) == "[False -- True]");
  CHECK(to_string(any(m > 5, 1)) == "[False -- True]");
  CHECK(holds(argmax(m, 1), {2, 0, 1}));
  CHECK(item(argmax(masked(Tensor<std::uint8_t>{9, 0, 0}, {true, false, false}))) == 1);
  CHECK(item(argmin(masked(Tensor<float>{0, 1, INFINITY}, {true, true, false}))) == 2);
  CHECK(item(argmin(masked(Tensor<float>{NAN, 1, NAN}, {true, false, false}))) == 2);
  CHECK(holds(count(m, 1), {2, 0, 2}));
  CHECK(item(count_nonzero(m)) == 4);
  CHECK(item(mean(m)) == 4);
  CHECK(item(norm(m(_, 0))) == std::sqrt(17.0F));
  CHECK(to_string(softmax(m, 0)(_, 1)) == "[-- -- 1.0]");
  CHECK(item(var(m[0] * std::complex(0.0, 2.0))) == 4);
  CHECK(item(mean(masked(full<float16>({3000}, 100), false))) == 100);
  CHECK(item(mask_of(mean(masked(zeros({0}), false)))));
  CHECK_ERROR(Error, item(sum(m[1])), "masked");
  CHECK_ERROR(ShapeError, item(m), "(3, 3)");
  CHECK_ERROR(ShapeError, mean(m, 2), "mean");
}

TEST_CASE("a masked mean is one kernel, with no temporary the size of the input") {
  const Tensor x = ones<float>({1000, 1000});
  const Tensor missing = zeros<bool>({1000, 1000});
  for (const Axes& axes : {Axes{0}, Axes{1}, Axes{0, 1}}) {
    const Explanation why = explain(mean(masked(x, missing), axes));
    CHECK(why.kernels == 1);
    CHECK(why.temporary_bytes < missing.nbytes() / 4);
  }
  CHECK(explain(mean(masked(reshape(x, -1), reshape(x, -1) < 0))).kernels == 1);
}

TEST_CASE("the mask moves with the elements") {
  Masked m = sample();
  CHECK(to_string(transpose(m)[0]) == "[1.0 -- 4.0]");
  CHECK(to_string(flip(reshape(m + 1, -1))(slice(3))) == "[-- 9.0 5.0]");
  CHECK(broadcast_to(m, {2, 3, 3})(1, 0, 1).is_masked());
  CHECK((m * 2)(2, 1) == 16);
  transpose(m)[1] = 7;
  CHECK(to_string(m(_, 1)) == "[7.0 7.0 7.0]");

  const auto [doubled, present] = eval(2 * m, count(m));
  CHECK(doubled(0, 0) == 2);
  CHECK(present() == 6);
  CHECK(eval(std::vector<MaskedLazy<float>>{m[0], m[1]})[1](0).is_masked());
}

TEST_CASE("a soft mask gives way to assignment, and a hard one does not") {
  Masked<int> m({1, 2, 3, 4}, {false, true, true, false});
  SUBCASE("soft") {
    m(1) = 20;
    m(0) = masked;
    CHECK(to_string(m) == "[-- 20 -- 4]");
    m(slice(2, _)) = m(slice(1, -1));
    CHECK(to_string(m) == "[-- 20 20 --]");
    m(slice(2)) = masked;
    m(3) = m(2);
    CHECK(to_string(m) == "[-- -- 20 20]");
    m = {5, 6, 7, 8};
    CHECK(to_string(m) == "[5 6 7 8]");
  }
  SUBCASE("hard") {
    m.harden_mask();
    m(1) = 20;
    m(slice(2, _)) = 9;
    CHECK(holds(m.values(), {1, 2, 3, 9}));
    m = masked(Tensor{5, 6, 7, 8}, {true, false, false, false});
    CHECK(to_string(m) == "[-- -- -- 8]");
    m.soften_mask();
    m(1) = 20;
    m.harden_mask();
    m.reset_mask();
    CHECK(to_string(m) == "[1 20 3 8]");
  }
  SUBCASE("a compound assignment leaves masked values alone") {
    m += masked(Tensor{10, 10, 10, 10}, {false, false, false, true});
    m(slice(2)) *= 2;
    m(0) -= 2;
    m(1) += 1;
    CHECK(to_string(m) == "[20 -- -- --]");
    CHECK(holds(m.values(), {20, 2, 3, 4}));
  }
  SUBCASE("an error changes nothing") {
    CHECK_ERROR(ShapeError, m(slice(2)) = zeros<int>({3}), "(3,)", "(2,)");
    CHECK_ERROR(IndexError, m(4) = 0, "4");
    CHECK_ERROR(Error, static_cast<int>(m(1)), "masked");
    CHECK(to_string(m) == "[1 -- -- 4]");
  }
}

TEST_CASE("arrays pick and write masked elements") {
  Masked<int> m({1, 2, 3, 4}, {false, true, false, false});
  const Tensor<int> ids = {3, 1, 3};
  CHECK(to_string((m + 1)(ids)) == "[5 -- 5]");
  CHECK(to_string(m(m > 1)) == "[3 4]");
  m(ids) += 10;
  CHECK(to_string(m) == "[1 -- 3 24]");
  m(m == 3) = masked;
  m.harden_mask();
  m(ids) = 7;
  CHECK(to_string(m) == "[1 -- -- 7]");
  m.soften_mask();
  m(ids) = masked(ids, {false, false, true});
  CHECK(to_string(m) == "[1 1 -- --]");
  CHECK_ERROR(IndexError, m(ids + 1) = 0, "4");
  CHECK(to_string(m) == "[1 1 -- --]");
}

TEST_CASE("a Masked is a value") {
  Masked<int> m({1, 2}, {false, true});
  m.harden_mask();
  Masked copy = m;
  CHECK(copy.has_hard_mask());
  copy.reset_mask(true);
  std::swap(m, copy);
  CHECK(to_string(m) == "[-- --]");
  m = copy;
  copy = masked(arange<int>(3), false);
  std::ostringstream text;
  text << m << m(0) << m(1) << copy << sum(m(slice(1, _)));
  CHECK(text.str() == "[1 --]1--[0 1 2]--");
}

}  // namespace
}  // namespace weft::testing
