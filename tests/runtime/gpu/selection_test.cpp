// Operations whose shape depends on data that is on a GPU.

#include <complex>
#include <cstdint>
#include <cstring>
#include <vector>

#include "tests/runtime/gpu/support.hpp"

namespace weft::testing {
namespace {

using std::int64_t;
using Results = std::vector<AnyTensor>;

/// As `agrees`, for several results, and for their shapes too.
template <class Work, class... Operands>
Verdict all_agree(Work work, const Operands&... operands) {
  const Results expected = work(operands.to(cpu)...);
  const Results found = work(operands.to(gpu)...);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    if (found[i].device() != gpu) return {fmt::format("result {} is on {}", i, to_string(found[i].device()))};
    const AnyTensor copy = found[i].to(cpu);
    const bool is_same = copy.shape() == expected[i].shape() && copy.dtype() == expected[i].dtype() &&
                         (copy.size() == 0 || std::memcmp(copy.data(), expected[i].data(), copy.nbytes()) == 0);
    if (!is_same) return {fmt::format("result {} is {}, not {}", i, to_string(copy), to_string(expected[i]))};
  }
  return {};
}

const auto nonzero_of = [](const auto& x) {
  const std::vector positions = nonzero(x);
  return Results(positions.begin(), positions.end());
};

const auto unique_of = [](const auto& x) {
  const auto [values, indices, inverse, counts] = unique_all(x);
  return Results{values, indices, inverse, counts};
};

const auto values_of = [](const auto& x) { return Results{unique_values(x)}; };

TEST_CASE("nonzero") {
  CHECK(all_agree(nonzero_of, Tensor<float>{0, -0.0F, nan32, 2, 0, -1}));
  CHECK(all_agree(nonzero_of, Tensor<std::complex<float>>{{0, 0}, {0, 1}, {2, 0}}));
  CHECK(all_agree(nonzero_of, eval(sample({3, 5, 7}) > 0)));
  CHECK(all_agree(nonzero_of, zeros<float>({2, 3})));
  CHECK(all_agree(nonzero_of, ones<bool>(1)));
  CHECK(all_agree(nonzero_of, zeros<int>({4, 0, 2})));
  CHECK(all_agree([](const auto& x) { return nonzero_of(transpose(x)(slice(_, _, -2), _) > 0); }, sample({6, 9})));
  CHECK_ERROR(ShapeError, nonzero(ones<float>({}).to(gpu)), "nonzero", "no axes");
}

TEST_CASE("a mask that takes several blocks") { CHECK(all_agree(nonzero_of, eval(sample({3, 7001}) > 1.5))); }

TEST_CASE("reading by a mask") {
  const Tensor x = sample({4, 5});
  CHECK(all_agree(
      [](const auto& y) {
        return Results{eval(y(y > 0)), eval(y(y > 9)), eval(y(_, y[0] > 0)), eval(y(sum(y) < 99)),
                       eval(y(mesh(y(_, 0) > 0, y[1] > 0)))};
      },
      x));
  CHECK(agrees([](const auto& y) { return grad(sum(square(y(y > 0))), y); }, x));
  const Tensor g = x.to(gpu);
  CHECK_ERROR(IndexError, g(g[0] > 0), "a mask of shape (5,)");
  CHECK_ERROR(DeviceError, x(g > 0), "cannot mix");
}

TEST_CASE("writing by a mask") {
  CHECK(all_agree(
      [](auto y) {
        y(y > 1) = 7;
        y(y > 9) = 1;
        y(y < 0) += y(y < 0);
        transpose(y)(y[0] > 0) = y(_, 1);
        return Results{y, eval(at(y, y < 0).set(-y(y < 0)))};
      },
      sample({12, 15})));
}

TEST_CASE("a masked operand is indexed by a mask") {
  CHECK(all_agree(
      [](const auto& y) {
        auto stored = eval(masked(y, y > 1));
        stored(y < -1) = 5;
        const auto picked = stored(y < 1.5);
        return Results{eval(filled(picked, 9)), eval(mask_of(picked))};
      },
      sample({4, 5})));
}

TEST_CASE("a masked operand keeps its device, or takes that of its mask") {
  const Tensor g = Tensor<float>{1, 2, 3}.to(gpu);
  CHECK(masked(arange(3), g > 1).device() == gpu);
  Masked<float> stored(g, g > 1);
  stored = {4, 5};
  CHECK(stored.device() == gpu);
  stored = arange<float>(4);
  CHECK_ERROR(DeviceError, stored = sample(5), "cannot mix");
  CHECK(stored.mask().device() == gpu);
  CHECK(holds(stored.values().to(cpu), {0, 1, 2, 3}));
}

TEST_CASE("unique") {
  const Tensor<float> odd = {{2, nan32, -0.0F, 0, 2}, {inf32, nan32, -1, 0, 2}};
  CHECK(all_agree(unique_of, odd));
  CHECK(all_agree(values_of, odd));
  CHECK(all_agree(values_of, Tensor<double>{0, -0.0, 0}));
  CHECK(all_agree([](const auto& x) { return unique_of(transpose(x)); }, odd));
  CHECK(all_agree(unique_of, sample_indices({7, 43}, 20)));
  CHECK(all_agree(unique_of, full<std::uint8_t>({}, 3)));
  CHECK(all_agree(unique_of, zeros<float>({0, 3})));
  CHECK(all_agree(values_of, Tensor<bool>{true, false, true}));
  CHECK(all_agree(values_of, eval(astype<float16>(odd))));
  CHECK(all_agree([](const auto& x) { return Results{unique_counts(x).counts, unique_inverse(x).inverse_indices}; },
                  odd));
}

TEST_CASE("unique orders complex numbers as the CPU does") {
  const Tensor<std::complex<float>> z = {{1, 2},         {nan32, 0}, {1, -2},    {0, nan32}, {1, 2},
                                         {nan32, nan32}, {-0.0F, 0}, {0, -0.0F}, {-3, 9},    {nan32, -1}};
  CHECK(all_agree(unique_of, z));
}

TEST_CASE("bincount") {
  const auto counts_of = [](const auto& x) { return Results{bincount(x), bincount(x, 30)}; };
  CHECK(all_agree(counts_of, eval(abs(sample_indices(300, 20)))));
  CHECK(all_agree(counts_of, Tensor<bool>{true, true, false}));
  CHECK(all_agree(counts_of, zeros<int>(0)));
  const auto sums_of = [](const auto& x, const auto& weights) { return Results{bincount(flip(x), weights)}; };
  CHECK(all_agree(sums_of, Tensor<std::uint8_t>{200, 1, 1, 3}, Tensor<float>{-0.0F, 0.1F, 0.7F, inf32}));
  // Whole numbers, whose sum is the same in any order.
  CHECK(all_agree(sums_of, eval(abs(sample_indices(300, 20))), sample_indices(300, 9)));
  CHECK(agrees([](const auto& weights) { return bincount(arange(5) % 2, weights); }, sample(5)));

  CHECK_ERROR(IndexError, bincount(Tensor<int>{1, -5, -2}.to(gpu)), "bincount: the element -2 is negative");
  CHECK_ERROR(ShapeError, bincount(full<std::uint64_t>(1, UINT64_MAX).to(gpu)), "overflows");
  CHECK_ERROR(DeviceError, bincount(zeros<int>(2).to(gpu), sample(2)), "cannot mix");
}

TEST_CASE("the tape follows the weights of bincount, and not unique") {
  Tensor weights = Tensor<double>{1, 2, 3}.to(gpu);
  weights.set_requires_grad(true);
  backward(sum(square(bincount(Tensor<int>{2, 0, 2}.to(gpu), weights))));
  CHECK(holds(weights.grad().to(cpu), {8, 4, 8}));
  CHECK_ERROR(Error, backward(sum(unique_values(weights))), "unique_values", "no gradient");
}

TEST_CASE("histogram with a tensor of edges") {
  Tensor x = sample({9, 11});
  x[0](slice(4)) = {nan32, -0.0F, 1.5F, -inf32};
  CHECK(all_agree(
      [](const auto& y, const auto& edges) {
        const auto [counts, kept] = histogram(y, edges);
        return Results{eval(counts), eval(kept), eval(histogram(y, linspace(-1, 1, 4), y > 0).counts),
                       eval(histogram(y(slice(0)), edges).counts)};
      },
      x, Tensor<float>{-1, 0, 0, 1.5F}));
  const Tensor g = x.to(gpu);
  CHECK_ERROR(Error, histogram(g, Tensor<float>{0, 2, 1}.to(gpu)), "2 is followed by 1");
  CHECK_ERROR(DeviceError, histogram(g, Tensor<float>{0, 1}), "cannot mix");
}

TEST_CASE("options given by a tensor") {
  CHECK(all_agree(
      [](const auto& x, const auto& counts) {
        const auto pieces = split(x, counts(slice(_, _, -2)), 1);
        return Results{eval(repeat(x, counts, 1)),         eval(repeat(x, counts * 0, 1)),
                       eval(repeat(x, counts[0], 0)),      eval(repeat(arange(3), counts)),
                       eval(repeat(arange(3), counts[0])), eval(pieces[1])};
      },
      sample({2, 3}), Tensor<int>{3, 0, 1}));
  Tensor counts = Tensor<int64_t>{1, 2}.to(gpu);
  const auto repeated = repeat(Tensor<int>{4, 5}.to(gpu), counts);
  CHECK(holds(repeat(Tensor<int>{4, 5}, counts), {4, 5, 5}));
  counts -= 2;
  CHECK(holds(repeated.to(cpu), {4, 5, 5}));
  CHECK_ERROR(ShapeError, repeat(counts, counts), "the count -1 is negative");
}

}  // namespace
}  // namespace weft::testing
