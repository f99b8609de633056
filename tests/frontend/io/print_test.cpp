// The expected texts are NumPy's. tests/numpy compares many more.

#include <cmath>
#include <complex>
#include <cstdint>
#include <iomanip>
#include <locale>
#include <sstream>

#include <doctest/doctest.h>

#include <weft/weft.hpp>

namespace weft::testing {

TEST_CASE("integers and bools line up") {
  CHECK(to_string(Tensor<int>{{1, -20}, {300, 4}}) == "[[  1 -20]\n [300   4]]");
  CHECK(to_string(Tensor<std::uint8_t>{65, 200}) == "[ 65 200]");
  CHECK(to_string(Tensor<std::int8_t>{65, -1}) == "[65 -1]");
  CHECK(to_string(Tensor<bool>{true, true}) == "[ True  True]");
  CHECK(to_string(zeros<int>({2, 1, 2})) == "[[[0 0]]\n\n [[0 0]]]");
}

TEST_CASE("floats share a notation") {
  CHECK(to_string(Tensor<double>{1, -2.5, 1.0 / 3}) == "[ 1.         -2.5         0.33333333]");
  CHECK(to_string(Tensor<float>{0.1F, -0.0F}) == "[ 0.1 -0. ]");
  CHECK(to_string(Tensor<double>{1, 1001}) == "[1.000e+00 1.001e+03]");
  CHECK(to_string(Tensor<double>{1e-5, 1e100}) == "[1.e-005 1.e+100]");
  CHECK(to_string(Tensor<double>{1, NAN, -HUGE_VAL}) == "[  1.  nan -inf]");
}

TEST_CASE("no axes, and no elements") {
  CHECK(to_string(full({}, 2.0)) == "2.0");
  CHECK(to_string(full({}, 1.0 / 3)) == "0.3333333333333333");
  CHECK(to_string(full({}, 1e-7F)) == "1e-07");
  CHECK(to_string(full({}, true)) == "True");
  CHECK(to_string(zeros({2, 0})) == "[]");
}

TEST_CASE("long rows wrap, and large tensors are summarised") {
  CHECK(to_string(arange(26)) == "[ 0  1  2  3  4  5  6  7  8  9 10 11 12 13 14 15 16 17 18 19 20 21 22 23\n 24 25]");
  CHECK(to_string(arange(1001)) == "[   0    1    2 ...  998  999 1000]");
  const Tensor<int> one = {1};
  CHECK(to_string(broadcast_to(one, {1'000'000'000'000, 2})) ==
        "[[1 1]\n [1 1]\n [1 1]\n ...\n [1 1]\n [1 1]\n [1 1]]");
}

TEST_CASE("<< prints onto a stream, and shifts a tensor") {
  const Tensor<int> a = {1, 2};
  std::ostringstream out;
  out << a << (a + a) << (a << 2) << (1 << a) << flip(a) << sum(a) << AnyTensor(a) << a.shape() << a.dtype();
  CHECK(out.str() == "[1 2][2 4][4 8][2 4][2 1]3[1 2](2,)int32");
  CHECK((std::ostringstream() << a).str() == "[1 2]");
}

TEST_CASE("neither a stream's settings nor the locale have a say") {
  struct Continental : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
    [[nodiscard]] std::string do_grouping() const override { return "\3"; }
  };
  const std::locale old = std::locale::global(std::locale(std::locale::classic(), new Continental));
  std::ostringstream out;
  out << std::hex << std::setprecision(2) << Tensor<double>{1234.5} << Tensor<int>{1234};
  std::locale::global(old);
  CHECK(out.str() == "[1234.5][1234]");
}

TEST_CASE("options apply to one call, or to the process") {
  const Tensor<double> x = {1e-9, 1.0 / 3, 2, 3, 4};
  CHECK(to_string(x, {.precision = 2, .suppress = true}) == "[0.   0.33 2.   3.   4.  ]");
  CHECK(to_string(AnyTensor(x), {.threshold = 4, .edge_items = 1}) == "[1.e-09 ... 4.e+00]");
  set_print_options({.line_width = 6});
  CHECK((std::ostringstream() << Tensor<int>{1, 2, 3}).str() == "[1 2\n 3]");
  CHECK_THROWS_WITH_AS(set_print_options({.edge_items = 0}), doctest::Contains("edge_items"), Error);
  CHECK_THROWS_WITH_AS(void(to_string(x, {.precision = -1})), doctest::Contains("precision"), Error);
  CHECK(print_options().line_width == 6);
  set_print_options({});
}

TEST_CASE("16-bit floats have their own shortest digits, and complex numbers two columns") {
  CHECK(to_string(Tensor<float16>{0.1, -2.5}) == "[ 0.1 -2.5]");
  CHECK(to_string(Tensor<bfloat16>{0.1, 3.14159}) == "[0.1  3.14]");
  using Complex = std::complex<double>;
  CHECK(to_string(Tensor<Complex>{Complex(1, 2), Complex(-0.5, -0.25)}) == "[ 1. +2.j   -0.5-0.25j]");
}

TEST_CASE("a huge expression is evaluated only where it is shown") {
  const auto rows = expand_dims(arange(1'000'000), 1);
  CHECK(to_string(rows * 1'000'000 + arange(1'000'000), {.edge_items = 1}) ==
        "[[           0 ...       999999]\n ...\n [999999000000 ... 999999999999]]");
  CHECK(to_string(sqrt(exp(arange(1'000'000'000'000) * 0.0))) == "[1. 1. 1. ... 1. 1. 1.]");
}

}  // namespace weft::testing
