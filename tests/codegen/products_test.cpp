// Products through windows, of narrow numbers and under masks, at sizes that are tiled: their plans, and their bits.

#include <doctest/doctest.h>

#include <cstdint>
#include <limits>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"
#include "tests/support/specialised_and_generic.hpp"

namespace weft::testing {
namespace {

/// Equal elements, so that each sum is as large as it can be.
template <class A, class B, class Sum = std::int32_t>
void check_extremes() {
  constexpr std::int64_t depth = 301;
  for (const A a : {std::numeric_limits<A>::min(), std::numeric_limits<A>::max()}) {
    for (const B b : {std::numeric_limits<B>::min(), std::numeric_limits<B>::max()}) {
      const Tensor left = full<A>({13, depth}, a);
      const Tensor right = full<B>({depth, 70}, b);
      const auto sum = static_cast<Sum>(depth * a * b);
      CHECK(holds(matmul(astype<Sum>(left), astype<Sum>(right)), full<Sum>({13, 70}, sum)));
    }
  }
}

TEST_CASE("a convolution fuses with what follows it, and stores at most its padded operand") {
  const Tensor first = noise({2, 24, 30, 29}), last = noise({2, 30, 29, 24});
  const Tensor weights = noise({40, 24, 3, 3}, 1), last_weights = noise({3, 3, 24, 40}, 1);
  const auto check = [&](const auto& layer) {
    const Explanation plan = explain(maximum(layer, 0));
    CHECK(plan.kernels <= (plan.temporary_bytes > 0 ? 2 : 1));
    CHECK(plan.temporary_bytes <= 2 * 24 * 33 * 33 * 4);
    specialised_and_generic([&] { CHECK(matches_interpreter(maximum(layer, 0))); });
  };
  check(conv(first, weights, Padding{1}));
  check(conv(last, last_weights, Padding{1}, channels_last));
  check(conv(first, weights, Step{2}, Dilation{2}, same_padding));
  check(conv(last, noise({3, 3, 1, 24}), Groups{24}, Padding{1}, channels_last));
}

TEST_CASE("the gradients of convolutions have the interpreter's bits") {
  const Tensor x = noise({3, 12, 21, 18});
  for (const std::int64_t groups : {1, 3, 12}) {
    CAPTURE(groups);
    const Tensor weights = noise({24, 12 / groups, 3, 3}, 1);
    const auto loss = sum(square(conv(x, weights, Padding{1}, Groups{groups}, Step{1, 2})));
    CHECK(matches_interpreter(grad(loss, x)));
    CHECK(matches_interpreter(grad(loss, weights)));
  }
}

TEST_CASE("a product sees weights that were written through a pointer since its last call") {
  const Tensor x = ones<float>({1, 32, 14, 14});
  Tensor weights = ones<float>({64, 32, 3, 3});
  float* const first = weights.data();
  for (const float value : {1.F, 2.F, 3.F}) {
    *first = value;
    const Tensor y = conv(x, weights);
    CHECK(y(0, 0, 5, 5) == 287 + value);
  }
}

TEST_CASE("products of narrow integers never saturate") {
  const SavedSettings saved;
  for (const std::string& name : available_targets()) {
    CAPTURE(name);
    set_target(name);
    check_extremes<std::int8_t, std::int8_t>();
    check_extremes<std::uint8_t, std::int8_t>();
    check_extremes<std::int8_t, std::uint8_t>();
    check_extremes<std::uint8_t, std::uint8_t>();
    check_extremes<std::int16_t, std::int16_t>();
    check_extremes<std::int16_t, std::int16_t, std::int64_t>();
    check_extremes<std::uint16_t, std::int8_t>();
  }
}

TEST_CASE("products and convolutions of bytes use the CPU's dot instructions") {
  const auto bytes = [](const Shape& shape) { return astype<int>(eval(astype<std::int8_t>(128 * noise(shape)))); };
  const auto check = [](const auto& product) {
    specialised_and_generic([&] { CHECK(matches_interpreter(product)); });
#ifdef __x86_64__
    const std::string code = explain(product).assembly();
    CHECK((code.find("pmaddwd") != std::string::npos || code.find("vpdp") != std::string::npos));
#endif
  };
  check(matmul(bytes({50, 203}), transpose(bytes({50, 203}))));
  check(conv(bytes({2, 16, 20, 20}), bytes({32, 16, 3, 3}), Padding{1}));
}

TEST_CASE("fields of bytes are the same whatever their shift") {
  const Tensor bytes = astype<std::uint8_t>(counting({256}));
  for (const int shift : {0, 3, 7, 8, 31, 32, 255}) {
    CAPTURE(shift);
    CHECK(matches_interpreter(astype<float>(stack({bytes & 0xC3, (bytes >> shift) & 3, bytes >> bytes}, -1))));
  }
}

TEST_CASE("narrow weights are unpacked in the product that reads them") {
  const Tensor bytes = astype<std::uint8_t>(128 + 127 * noise({300, 9, 16}));
  const Tensor scales = noise({300, 9, 1}, 1);
  const auto weights = reshape((astype<float>(concat({bytes & 15, bytes >> 4}, -1)) - 8) * scales, {300, -1});
  for (const Shape& shape : {Shape{288}, Shape{1, 288}, Shape{2, 288}, Shape{7, 288}, Shape{40, 288}}) {
    CAPTURE(to_string(shape));
    const auto product = matmul(noise(shape, 2), transpose(weights));
    const Explanation plan = explain(product);
    CHECK(plan.temporary_bytes == 0);
    CHECK(plan.loops().find("costly to compute") == std::string::npos);
    CHECK(plan.loops().find(" lanes") != std::string::npos);
    specialised_and_generic([&] { CHECK(matches_interpreter(product)); });
  }
}

TEST_CASE("skipping what a mask hides changes no bit, and a NaN under a zero weight still shows") {
  const Tensor q = noise({2, 300, 32}), k = noise({2, 300, 32}, 1);
  Tensor v = noise({2, 300, 32}, 2);
  v(1, 290, 3) = nan32;
  v(1, 280, 5) = inf32;
  const auto distance = arange(300)(_, newaxis) - arange(300);
  const auto attend = [&](const auto& mask) {
    return matmul(softmax(where(mask, matmul(q, matrix_transpose(k)), -inf32)), v);
  };
  specialised_and_generic([&] {
    CHECK(matches_interpreter(attend(distance >= 0)));
    CHECK(matches_interpreter(attend(abs(distance) < 40)));
    CHECK(matches_interpreter(attend(distance > 100)));
  });
  const Tensor causal = attend(distance >= 0);
  CHECK(item(sum(isnan(causal))) == 300 + 280);
}

#ifdef __x86_64__
TEST_CASE("attention's scratch stays in the cache with many heads and keys") {
  const SavedSettings saved;
  set_target("x86-64-v2");  // Its caches are the same on every machine: 4 MiB of the last for each core.
  set_specialization(Specialization::always);
  for (const std::int64_t keys : {4096, 16384, 65536}) {
    CAPTURE(keys);
    const Tensor q = empty<float>({20, keys, 32}), k = empty<float>({20, keys, 32}), v = empty<float>({20, keys, 32});
    const auto scores = where(arange(keys)(_, newaxis) >= arange(keys), matmul(q, matrix_transpose(k)), -inf32);
    const Explanation plan = explain(matmul(softmax(scores), v));
    CHECK(plan.scratch_bytes <= 4 << 20);
    CHECK(plan.temporary_bytes <= 16 * keys);
  }
}
#endif

}  // namespace
}  // namespace weft::testing
