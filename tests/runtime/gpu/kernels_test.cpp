// Each kind of kernel, at shapes that take several blocks and leave ragged edges.

#include <complex>

#include "tests/runtime/gpu/support.hpp"

namespace weft::testing {
namespace {

TEST_CASE("maps, aligned and not, in every width") {
  const Tensor x = sample({70, 132});
  AGREES((auto& a, auto& b), 2 * a + exp(b), x, sample({132}));
  AGREES((auto& a), a(_, slice(1, -3)) * a(_, slice(4, _)), x);
  AGREES((auto& a), flip(a, 1)(slice(_, _, 3)) + 1, x);
  AGREES((auto& a), a * a > 1, sample({600, 1024}));
  AGREES((auto& a, auto& m), where(m, a + a, a), eval(astype<std::uint8_t>(sample({1100, 1024}) * 60 + 120)),
         eval(sample({1100, 1024}, 1) > 0));
  AGREES((auto& a), a * a + astype<float16>(astype<bfloat16>(a)), eval(astype<float16>(x)));
  AGREES((auto& a), a * conj(a) + a, eval(x + std::complex<float>(0, 1) * flip(x)));
}

TEST_CASE("the lowest int16 is its own negative, also when it is widened") {
  const Tensor<std::int16_t> x = {-32768, 32767, -1, 0};
  AGREES((auto& a), astype<std::int32_t>(-a), x);
  AGREES((auto& a), astype<float>(abs(a)), x);
  AGREES((auto& a), (a * 0 - a < 0) | (floor_divide(a, -1) > 0), x);
}

TEST_CASE("transposes") {
  AGREES((auto& a, auto& b), a + transpose(b), sample({150, 70}), sample({70, 150}, 1));
  AGREES((auto& a), permute_dims(a, {2, 0, 1}) * 2, sample<double>({5, 67, 45}));
  AGREES((auto& a), moveaxis(astype<float>(a), 2, 0), eval(astype<std::uint8_t>(sample({33, 100, 3}) * 60 + 120)));
}

TEST_CASE("reductions keep the CPU's order along any axis") {
  for (const Shape& shape : {Shape{37, 5000}, Shape{4100, 19}, Shape{13, 70, 40}}) {
    CAPTURE(to_string(shape));
    for (const int axis : {0, 1}) {
      AGREES((auto& a), sum(a, axis) + max(a, axis), sample(shape));
      AGREES((auto& a), prod(1 + a / 64, axis) + argmin(a, axis), sample<double>(shape));
    }
  }
  AGREES((auto& a), sum(a * a), sample({300'001}));
  AGREES((auto& a), count_nonzero(a > 0) + argmax(a), sample({300'001}));
}

TEST_CASE("a short axis shares what its positions have in common") {
  const auto forces = [](auto& p) {
    const auto d = p(newaxis, _, _) - p(_, newaxis, _);
    return sum(d * rsqrt(sum(d * d, -1, keepdims) + 0.01), 1);
  };
  CHECK(agrees(forces, sample({90, 3})));
  AGREES((auto& a), sum(a(_, newaxis, _) * exp(a(_, _, newaxis)), 0), sample({9000, 2}));
}

TEST_CASE("the first zero and the first NaN win an extreme") {
  Tensor x = -abs(sample({9, 300})) - 1;
  for (int row = 0; row < 9; ++row) {
    x(row, 7 + row) = row % 2 == 0 ? 0.0F : -0.0F;
    x(row, 36) = row % 2 == 0 ? -0.0F : 0.0F;
  }
  x(8, 70) = x(8, 200) = nan32;
  AGREES((auto& a), max(a, 1), x);
  AGREES((auto& a), argmax(a, 1), x);
}

TEST_CASE("row kernels") {
  AGREES((auto& a), softmax(a, 1), sample({300, 1000}));
  AGREES((auto& a), softmax(a, 0), sample({300, 100}));
  AGREES((auto& a), (a - mean(a, 1, keepdims)) / sqrt(var(a, 1, keepdims)), sample({70, 768}));
  AGREES((auto& a), softmax(a, 1), sample({3, 20'000}));
}

TEST_CASE("rows that are held in registers") {
  const auto normed = [](auto& a) { return (a - mean(a, -1, keepdims)) / sqrt(var(a, -1, keepdims)); };
  for (const Shape& shape : {Shape{301, 130}, Shape{2, 3, 2050}, Shape{300, 5000}, Shape{1, 500}}) {
    CAPTURE(to_string(shape));
    CHECK(agrees(normed, sample(shape)));
    AGREES((auto& a), softmax(a, -1), sample<double>(shape));
  }
  AGREES((auto& a), softmax(a, 1), eval(astype<bfloat16>(sample({33, 700}))));
  AGREES((auto& a, auto& b), grad(sum(softmax(a, 1) * b), a), sample({9, 300}), sample({9, 300}, 1));
  for (const std::int64_t length : {1024, 32'768}) {
    const std::string loops = explain(softmax(empty(spec<float>({512, length}, gpu)), 1)).loops();
    CHECK(has(loops, "hold it in registers"));
  }
}

TEST_CASE("stencils") {
  const auto blur = [](const auto& a) {
    const auto rows = a(slice(_, -2)) + a(slice(1, -1)) + a(slice(2, _));
    return tanh(rows(_, slice(_, -2)) + rows(_, slice(1, -1)) + rows(_, slice(2, _)));
  };
  const auto cross = [](auto& a) {
    return a(slice(2, _), slice(1, -1)) + a(slice(_, -2), slice(1, -1)) * a(slice(1, -1), slice(2, _));
  };
  CHECK(agrees(cross, sample({1403, 700})));
  AGREES((auto& a), blur(blur(a)), sample({203, 301}));
  AGREES((auto& a), blur(pad(blur(pad(a, 1)), 1)), sample({200, 256}));
}

TEST_CASE("gathers, and scatters with repeated indices") {
  const Tensor table = sample({50, 64});
  const Tensor ids = sample_indices({300}, 50);
  const Tensor counts = astype<std::int32_t>(table * 100);
  AGREES((auto& t, auto& i), mean(t(i), 1), table, sample_indices({90, 32}, 50));
  AGREES((auto& t, auto& i), t(_, i) * 2, table, ids);
  const auto written = [](auto& target, auto& at, auto& values) {
    target(at) = values;
    return target;
  };
  const auto added = [](auto& target, auto& at, auto& values) {
    target(at) += values;
    return target;
  };
  CHECK(agrees(written, table, ids, sample({300, 64})));
  CHECK(agrees(written, sample({50}), ids, sample({300})));
  CHECK(agrees(added, counts, ids, eval(astype<std::int32_t>(sample({300, 64}) * 100))));
  CHECK(agrees(added, eval(astype<std::int8_t>(counts)), ids, eval(astype<std::int8_t>(sample({300, 64}) * 3))));
  // Eighths add up exactly, in any order.
  CHECK(agrees(added, eval(round(table * 8) / 8), ids, eval(round(sample({300, 64}) * 8) / 8)));
}

TEST_CASE("scans") {
  for (const Shape& shape : {Shape{5, 3000}, Shape{300, 200}}) {
    for (const int axis : {0, 1}) {
      AGREES((auto& a), 2 * cumulative_sum(a, axis), eval(round(sample(shape) * 1024)));
      AGREES((auto& a), cumulative_prod(2 * a + 1, axis), eval(astype<std::int64_t>(sample(shape))));
    }
  }
  AGREES((auto& a), cumulative_prod(1 + a / 64, 1), sample({40, 300}));
}

TEST_CASE("a long scan is cut into tiles, which pass their totals on") {
  AGREES((auto& a), cumulative_sum(a, 0), eval(round(sample({140'001}) * 1024)));
  AGREES((auto& a), cumulative_sum(a(slice(1, _)) > 0, 0), sample({20'000, 3}));
  const Tensor x = sample<double>({3, 30'000}).to(gpu);
  CHECK(has(explain(cumulative_sum(x, 1)).loops(), "from the total of the blocks before"));
  CHECK(holds(cumulative_sum(x, 1).to(cpu), cumulative_sum(x, 1).to(cpu)));
  CHECK(is_near(cumulative_sum(abs(x), 1).to(cpu), eval(cumulative_sum(abs(x.to(cpu)), 1)), 1e-13));
}

TEST_CASE("products keep the CPU's chains") {
  AGREES((auto& a, auto& b), tanh(matmul(a, b) + 1), sample({100, 300}), sample({300, 70}));
  AGREES((auto& a, auto& b), matmul(transpose(a), transpose(b)), sample<double>({130, 64}), sample<double>({96, 130}));
  AGREES((auto& a, auto& b), matmul(a, b) * 2, sample({770, 20}), sample({20, 704}));
  AGREES((auto& a, auto& b), matmul(a, b), sample({70, 4200}), sample({4200}));
  AGREES((auto& a, auto& b), matmul(a, b), sample({300}), sample({300, 90}));
  AGREES((auto& a), vecdot(a, a), sample({9000}));
  AGREES((auto& a), matmul(matmul(a, a), matrix_transpose(a)) + a, sample({200, 6, 6}));
  AGREES((auto& a), matmul(a, transpose(a)), eval(astype<std::int8_t>(sample({40, 50}) * 20)));
  AGREES((auto& q), matmul(softmax(matmul(q, matrix_transpose(q)), -1), q), sample<double>({2, 70, 24}));
}

TEST_CASE("the routines that do not sort") {
  const auto many_pieces = [](auto& a) {
    std::vector<Lazy<float>> pieces;
    for (int i = 0; i < 20; ++i) pieces.emplace_back(a(_, slice(i, 2 * i + 1)));
    return concat(pieces, 1);
  };
  CHECK(agrees(many_pieces, sample({30, 40})));
  AGREES((auto& a), a(Generator(3).permutation(500)), sample({500}));
  const Tensor z = 1 + sample({300, 9}) * std::complex<float>(0.1F, 0.2F);
  AGREES((auto& a), cumulative_prod(a, 1), z);
  AGREES((auto& a), prod(a, 0), z);
  AGREES((auto& a), grad(sum(cumulative_prod(a, 1)), a), sample({300, 9}));
}

TEST_CASE("gradients") {
  const auto layer = [](auto& x, auto& w) { return grad(mean(square(softmax(matmul(x, w), 1))), w); };
  CHECK(agrees(layer, sample({40, 30}), sample({30, 20})));
  AGREES((auto& a), grad(sum(a), a), sample({5}));
}

}  // namespace
}  // namespace weft::testing
