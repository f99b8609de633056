// Scans and contractions.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"

namespace weft::testing {
namespace {

using Complex = std::complex<double>;

/// Small whole numbers, whose sums of products are exact in any order.
template <class T = float>
Tensor<T> digits(const Shape& shape) {
  return tabulate<T>(shape, [](std::int64_t position) { return position * position % 11 - 5; });
}

template <class T>
Tensor<T> product_by_loops(View<const T> a, View<const T> b) {
  return tabulate<T>({a.shape(0), b.shape(1)}, [&](std::int64_t position) {
    T total = 0;
    for (std::int64_t k = 0; k < a.shape(1); ++k) total += a(position / b.shape(1), k) * b(k, position % b.shape(1));
    return total;
  });
}

TEST_CASE("running sums and products") {
  const Tensor<std::int8_t> x = {{100, 100, 2}, {-1, 3, 4}};
  static_assert(std::is_same_v<decltype(cumulative_sum(x, 0)), Lazy<std::int64_t>>);
  CHECK(holds(cumulative_sum(x, 0), {{100, 100, 2}, {99, 103, 6}}));
  CHECK(holds(cumulative_sum(x, -1, include_initial), {{0, 100, 200, 202}, {0, -1, 2, 6}}));
  CHECK(holds(cumulative_prod(x[0]), {100, 10000, 20000}));
  CHECK(holds(cumulative_prod(x[1] / 2, include_initial), {1, -0.5, -0.75, -1.5}));
  CHECK(holds(cumulative_sum(x[1] > 0), {0, 1, 2}));
  CHECK(holds(cumulative_sum(max(x)), {100}));
  CHECK(holds(cumulative_prod(x(_, slice(0)), 1, include_initial), {{1}, {1}}));
  CHECK(eval(cumulative_sum(x(_, slice(0)), 1)).shape() == Shape{2, 0});
  CHECK_ERROR(ShapeError, cumulative_sum(x), "cumulative_sum", "(2, 3)");
  CHECK_ERROR(ShapeError, cumulative_prod(x, 2), "cumulative_prod", "axis 2");
}

TEST_CASE("scans of 16-bit floats and complex numbers") {
  CHECK(astype<float>(cumulative_sum(ones<float16>({3000})))(-1) == 3000);
  const Tensor z = full({2, 2}, Complex(1, 1));
  CHECK(array_equal(cumulative_sum(z, 0)(_, 1), Tensor<Complex>{Complex(1, 1), Complex(2, 2)}));
  CHECK(array_equal(cumulative_prod(z, 0, include_initial)(_, 1), Tensor<Complex>{1, Complex(1, 1), Complex(0, 2)}));
}

TEST_CASE("matmul agrees with loops") {
  for (const Shape& sizes : {Shape{2, 3, 4}, Shape{1, 1, 1}, Shape{19, 300, 37}, Shape{3, 0, 2}, Shape{0, 3, 2}}) {
    CAPTURE(sizes);
    const Tensor a = digits({sizes[0], sizes[1]});
    const Tensor b = digits({sizes[2], sizes[1]});
    CHECK(holds(matmul(a, transpose(b)), product_by_loops<float>(a, transpose(b))));
  }
}

TEST_CASE("matmul broadcasts batches, and takes vectors") {
  const Tensor a = digits({2, 1, 3, 4});
  const Tensor b = digits({5, 4, 2});
  const Tensor c = matmul(a + 0, b);
  REQUIRE(c.shape() == Shape{2, 5, 3, 2});
  CHECK(holds(c[1][3], product_by_loops<float>(a[1][0], b[3])));
  CHECK(holds(matmul(a[1][0][2], b), c(1, _, 2)));
  CHECK(holds(matmul(a, b(3, _, 1)), c(_, slice(3, 4), _, 1)));
  CHECK(holds(matmul(a[1][0][2], b(3, _, 1)), c(1, 3, 2, 1, ellipsis)));
  CHECK_ERROR(ShapeError, matmul(a, a), "matmul", "(2, 1, 3, 4)", "4 and 3");
  CHECK_ERROR(ShapeError, matmul(a(ellipsis, slice(1)), b), "matmul", "1 and 4");
  CHECK_ERROR(ShapeError, matmul(a(_, 0), b), "matmul", "(2, 3, 4)", "(5, 4, 2)", "2 and 5");
  CHECK_ERROR(ShapeError, matmul(a, sum(b)), "matmul", "()");
}

TEST_CASE("a matrix can be assigned its own square") {
  Tensor a = digits({20, 20});
  const Tensor expected = product_by_loops<float>(a, a);
  a = matmul(a, a);
  CHECK(holds(a, expected));
}

TEST_CASE("contractions keep the promoted dtype") {
  const Tensor bytes = full<std::int8_t>({2, 41}, 3);
  static_assert(std::is_same_v<decltype(matmul(bytes, bytes)), Lazy<std::int8_t>>);
  static_assert(std::is_same_v<decltype(matmul(bytes, ones<float>({41}))), Lazy<float>>);
  CHECK(holds(matmul(bytes, transpose(bytes))[0], {113, 113}));  // 369 wraps.
  CHECK(holds(vecdot(bytes, bytes), {113, 113}));
  CHECK(holds(einsum("ij->i", bytes + bytes), {-10, -10}));

  const Tensor<bool> edges = {{true, true}, {false, false}};
  CHECK(holds(matmul(edges, transpose(edges)), {{true, false}, {false, false}}));
  CHECK(holds(matmul(edges, edges[0]), {true, false}));

  const Tensor halves = ones<float16>({2, 3000});  // A float16 sum would stop at 2048.
  CHECK(holds(astype<float>(matmul(halves, transpose(halves))[0]), {3000, 3000}));
  CHECK(holds(astype<float>(vecdot(halves, halves)), {3000, 3000}));
}

TEST_CASE("complex contractions, of which only vecdot conjugates") {
  const Tensor<Complex> z = {{Complex(1, 2), Complex(0, 1)}, {Complex(3, 0), Complex(1, -1)}};
  CHECK(array_equal(matmul(z, z), Tensor<Complex>{{Complex(-3, 7), Complex(-1, 2)}, {Complex(6, 3), Complex(0, 1)}}));
  CHECK(item(dot(z[0], z[0])) == Complex(-4, 4));
  CHECK(item(vecdot(z[0], z[1])) == Complex(2, -7));
  CHECK(array_equal(matmul(eye<int>(2), z), z));
}

TEST_CASE("vecdot, dot, inner and outer") {
  const Tensor a = digits({2, 3, 4});
  const Tensor b = digits({5, 4, 3});
  CHECK(holds(vecdot(a, a[1][1]), sum(a * a[1][1], -1)));
  CHECK(holds(vecdot(a, a[1], -2), sum(a * a[1], -2)));
  CHECK(holds(dot(a, b)(1, _, 3), matmul(a[1], b[3])));
  CHECK(holds(dot(a, a[1][1]), matmul(a, a[1][1])));
  CHECK(holds(dot(a, max(b)), a * max(b)));
  CHECK(holds(inner(a[0], a[1]), matmul(a[0], transpose(a[1]))));
  CHECK(holds(outer(counting({2, 1}) + 1, counting({3})), {{0, 1, 2}, {0, 2, 4}}));
  CHECK_ERROR(ShapeError, vecdot(a, a(ellipsis, slice(1))), "vecdot", "4 and 1");
  CHECK_ERROR(ShapeError, vecdot(a, matrix_transpose(b)), "vecdot", "2 and 5");
  CHECK_ERROR(ShapeError, vecdot(a, a[0][0], -2), "vecdot", "(4,)");
  CHECK_ERROR(ShapeError, dot(a, a), "dot", "4 and 3");
}

TEST_CASE("tensordot") {
  const Tensor a = counting<double>({3, 4, 5});
  const Tensor b = counting<double>({4, 3, 2});
  const Tensor<double> expected = {{4400, 4730}, {4532, 4874}, {4664, 5018}, {4796, 5162}, {4928, 5306}};
  CHECK(holds(tensordot(a, b, {{1, 0}, {0, 1}}), expected));
  CHECK(holds(tensordot(transpose(a), b), expected));
  CHECK(holds(tensordot(a, b, {0, -2}, {1, 0}), expected));
  CHECK(holds(tensordot(a[0][0], b[0][0], 0), outer(a[0][0], b[0][0])));
  CHECK(item(tensordot(b, b, 3)) == 4324);
  CHECK_ERROR(ShapeError, tensordot(a, b), "tensordot", "(3, 4, 5)", "(4, 3, 2)");
  CHECK_ERROR(ShapeError, tensordot(a, b, 4), "tensordot", "4 axes");
  CHECK_ERROR(ShapeError, tensordot(a, b, {{0, 1}, {1}}), "tensordot", "differ in number");
  CHECK_ERROR(ShapeError, tensordot(a, b, {{0, 0}, {1, 1}}), "tensordot", "twice");
}

TEST_CASE("einsum of one operand") {
  const Tensor x = counting({2, 2, 3});
  CHECK(holds(einsum("kji", x), transpose(x)));
  CHECK(holds(einsum("bBa", x), moveaxis(x, 0, -1)));
  CHECK(holds(einsum("iij->ji", x), {{0, 9}, {1, 10}, {2, 11}}));
  CHECK(holds(einsum("ii...", x), {9, 11, 13}));
  CHECK(holds(einsum(" i ... j -> j ... ", x), {{6, 12}, {8, 14}, {10, 16}}));
  CHECK(item(einsum("ijk->", x)) == 66);
  CHECK(item(einsum("", max(x))) == 11);
}

TEST_CASE("einsum of several operands") {
  const Tensor a = digits({2, 3, 4});
  const Tensor b = digits({2, 4, 5});
  const Tensor v = digits({5});
  const Tensor c = matmul(a, b);
  CHECK(holds(einsum("bij,bjk->kbi", a, b), moveaxis(c, -1, 0)));
  CHECK(holds(einsum("...ij,...jk", a, b[slice(1)]), matmul(a, b[0])));
  CHECK(holds(einsum("bij,bjk", a, b), sum(c, 0)));
  CHECK(holds(einsum("bij,cjk->i", a, b), sum(matmul(sum(a, 0), sum(b, 0)), 1)));
  CHECK(holds(einsum("ij,jk", a[0](_, slice(1)), b[0]), outer(a[0](_, 0), sum(b[0], 0))));
  CHECK(holds(einsum("i,j,->ji", v, a[0][0], max(v)), outer(a[0][0], v) * max(v)));
  CHECK(holds(einsum("bij,k,bjk,bi->b", a, v, b, a(ellipsis, 0)), vecdot(matmul(c, v), a(ellipsis, 0))));
  CHECK(item(einsum("i,i,i", v, v, v)) == item(sum(v * v * v)));
  CHECK(holds(einsum("ij,kj", a[0](_, slice(0)), a[0](_, slice(0))), zeros<float>({3, 3})));
}

TEST_CASE("the spellings of a product give the same bits") {
  const Tensor a = noise({9, 200}, 1);
  const Tensor b = noise({200, 7}, 2);
  const Tensor c = matmul(a, b);
  CHECK(holds(einsum("ij,jk", a, b), c));
  CHECK(holds(dot(a, b), c));
  CHECK(holds(einsum("ij,j", a, b(_, 0)), sum(a * b(_, 0), 1)));
  CHECK(holds(matmul(a, b(_, 0)), sum(a * b(_, 0), 1)));
}

TEST_CASE("einsum contracts in a cheap order") {
  // From the left, this would be a product of four terabytes.
  const Tensor tall = ones<float>({1'000'000, 2});
  CHECK(einsum("ij,kj,kl->il", tall, tall, tall)(5, 1) == 2'000'000);
  CHECK(explain(einsum("ij,kj,kl->il", tall, tall, tall)).temporary_bytes <= 4 * tall.nbytes());
}

TEST_CASE("einsum names what is wrong with its subscripts") {
  const Tensor x = counting({2, 3});
  CHECK_ERROR(ShapeError, einsum("ij,jk", x), "einsum", "\"ij,jk\"", "2 operands");
  CHECK_ERROR(ShapeError, einsum("ijk", x), "3 axes", "(2, 3)");
  CHECK_ERROR(ShapeError, einsum("i...jk", x), "3 axes", "(2, 3)");
  CHECK_ERROR(ShapeError, einsum("ii", x), "'i'", "(2, 3)");
  CHECK_ERROR(ShapeError, einsum("ij,jk", x, x), "'j'", "extent 2", "3 in an earlier");
  CHECK_ERROR(ShapeError, einsum("...,...", x, transpose(x)), "\"...\"", "(3, 2)");
  CHECK_ERROR(ShapeError, einsum("ij->k", x), "'k'", "no operand");
  CHECK_ERROR(ShapeError, einsum("ij->ii", x), "'i' twice");
  CHECK_ERROR(ShapeError, einsum("i...->i", x), "output needs");
  CHECK_ERROR(ShapeError, einsum("...i...", x), "more than one ellipsis");
  for (const std::string_view text : {"i1", "i..", "ij-", "ij->i->j", "ij->i,j", "i\xE9"}) {
    CHECK_ERROR(ShapeError, einsum(text, x), "out of place");
  }
  CHECK_ERROR(ShapeError, einsum(std::string_view("i\0j\n", 4), x), R"("i\x00j\n")", "the byte 0x00 is out of place");
  CHECK_ERROR(ShapeError, einsum("iα", x), "\"iα\"", "the byte 0xce", "ASCII");
}

TEST_CASE("convolve") {
  const Tensor<int> a = {1, 2, 3};
  const Tensor<double> v = {0, 1, 0.5};
  CHECK(holds(convolve(a, v), {0, 1, 2.5, 4, 1.5}));
  CHECK(holds(convolve(a, v, ConvolveMode::same), {1, 2.5, 4}));
  CHECK(holds(convolve(a, v, ConvolveMode::valid), {2.5}));
  CHECK(holds(convolve(a[slice(2)], a, ConvolveMode::same), {1, 4, 7}));
  CHECK(holds(convolve(a[slice(2)], a, ConvolveMode::valid), {4, 7}));
  CHECK(holds(convolve(Tensor<float>{1, 2}, Tensor<float>{inf32, 1}), {inf32, inf32, 2}));
  CHECK_ERROR(ShapeError, convolve(a, a[slice(0)]), "convolve", "(0,)");
  CHECK_ERROR(ShapeError, convolve(eye(2), a), "convolve", "(2, 2)");
}

TEST_CASE("a product fuses with what follows it") {
  const Tensor x = noise({256, 64});
  const Tensor w = noise({64, 128});
  CHECK(explain(tanh(matmul(x, w) + w[0])).kernels == 1);
  const Explanation smoothing = explain(convolve(ravel(x), w[0][slice(5)]) * 2);
  CHECK(smoothing.kernels == 1);
  CHECK(smoothing.temporary_bytes < x.nbytes() / 4);
}

}  // namespace
}  // namespace weft::testing
