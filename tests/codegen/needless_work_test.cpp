// Spellings whose plain reading would do far more work than their result needs: their plans, and their bits.

#include <doctest/doctest.h>

#include <cstdint>
#include <string>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/specialised_and_generic.hpp"

namespace weft::testing {
namespace {

bool has_text(const Explanation& plan, std::string_view text) { return plan.loops().find(text) != std::string::npos; }

/// Few distinct values, with zeros of both signs and some NaNs.
Tensor<float> with_ties(const Shape& shape) {
  Dice dice(7);
  return tabulate<float>(
      shape, [&](std::int64_t) { return dice.percent(3) ? nan32 : dice.pick({-1.F, -0.F, 0.F, 2.F, 3.F, inf32}); });
}

TEST_CASE("short sorts and medians are networks, with the bits of the routines") {
  for (const std::int64_t length : {1, 2, 5, 8, 12}) {
    CAPTURE(length);
    const Tensor x = with_ties({67, length});
    const Tensor bytes = astype<std::int8_t>(100 * noise({length, 67}));
    CHECK_FALSE(has_text(explain(sort(x)), "routine"));
    CHECK(matches_interpreter(sort(x)));
    CHECK(matches_interpreter(sort(x, -1, descending)));
    CHECK(matches_interpreter(sort(bytes, 0, descending)));
    CHECK(matches_interpreter(argsort(x, -1, descending)));
    CHECK(matches_interpreter(top_k(bytes, (length + 1) / 2, 0, smallest).indices));
  }
  for (const std::int64_t length : {1, 2, 3, 6, 7, 9, 13, 25, 38, 49, 64}) {
    CAPTURE(length);
    CHECK(matches_interpreter(median(noise<double>({length, 300}), 0)));
  }
  specialised_and_generic([] {
    CHECK(matches_interpreter(median(with_ties({300, 6}), 1)));
    CHECK(matches_interpreter(median(noise({300, 5}) > 0, 1)));
    const Tensor picture = astype<std::uint8_t>(128 + 100 * noise({40, 90, 3}));
    const auto filtered = astype<std::uint8_t>(median(sliding_window(picture, {3, 3}, Axes{0, 1}), {3, 4}));
    CHECK(explain(filtered).temporary_bytes == 0);
    CHECK_FALSE(has_text(explain(filtered), "float"));
    CHECK(matches_interpreter(filtered));
  });
}

TEST_CASE("a gather of a product or a reduction computes only what it picks") {
  const Tensor a = noise({90, 70}), b = noise({70, 80}, 1), bias = noise({80}, 2);
  const Tensor<std::int64_t> ids = {3, -1, 3, 40}, grid = {{1, 2}, {5, 0}};
  const auto product = tanh(matmul(a, b) + bias);
  CHECK_FALSE(has_text(explain(product(ids)), "0..90"));
  CHECK_FALSE(has_text(explain(product(_, grid)), "0..80"));
  CHECK_FALSE(has_text(explain(softmax(a)(ids)), "0..90"));
  specialised_and_generic([&] {
    CHECK(matches_interpreter(product(ids)));
    CHECK(matches_interpreter(product(slice(3, 60, 2), grid)));
    CHECK(matches_interpreter(product(ids, ids)));
    CHECK(matches_interpreter(matmul(product, transpose(b))(grid, 5)));
    CHECK(matches_interpreter(softmax(a)(ids)));
    CHECK(matches_interpreter(softmax(a, 0)(ids)));
    CHECK(matches_interpreter(argmax(a, 1)(ids)));
  });
  CHECK_ERROR(IndexError, eval(product(Tensor<int>{90})), "90");
}

TEST_CASE("a contraction over short axes in any order is one matrix product") {
  const Tensor a = noise({5, 4, 6, 5, 3}), b = noise({5, 7, 4, 5}, 1), stack = noise({9, 4, 40}), w = noise({40, 33});
  CHECK(has_text(explain(einsum("aibjc,jdie->eacdb", a, b)), "0..90"));
  specialised_and_generic([&] {
    CHECK(matches_interpreter(einsum("aibjc,jdie->eacdb", a, b)));
    CHECK(matches_interpreter(einsum("aibjc,jdia->acdb", a, b)));
    CHECK(matches_interpreter(tensordot(a * 2, b, {1, 3}, {2, 0})));
    CHECK(matches_interpreter(tanh(matmul(stack, w))));
  });
}

TEST_CASE("a search reads a column in place") {
  const Tensor table = counting<double>({500, 3}), needles = 1500 * noise<double>({200});
  CHECK(explain(searchsorted(table(_, 1), needles)).temporary_bytes == 0);
  specialised_and_generic([&] {
    CHECK(matches_interpreter(searchsorted(table(_, 1), needles)));
    CHECK(matches_interpreter(searchsorted(table(_, 2), needles(slice(3)), Side::right)));
    const Tensor falling = -counting({500, 3});
    CHECK(matches_interpreter(searchsorted(falling(slice(_, _, -1), 1), astype<int>(needles))));
  });
}

TEST_CASE("any and all find their one element wherever it is") {
  specialised_and_generic([] {
    for (const Shape& shape : {Shape{600'001}, Shape{701, 900}, Shape{90'000, 7}}) {
      Tensor x = zeros<float>(shape);
      CHECK_FALSE(item(any(x > 0)));
      CHECK(item(all(x == 0)));
      for (const std::int64_t position : {std::int64_t{0}, x.size() / 200, x.size() / 20, x.size() / 3, x.size() - 1}) {
        x.data()[position] = 1;
        CHECK(item(any(x > 0)));
        CHECK_FALSE(item(all(x == 0)));
        const auto [found, total] = eval(any(x > 0), sum(x));
        CHECK((found() && total() == 1));
        x.data()[position] = 0;
      }
    }
  });
}

TEST_CASE("a masked update in place leaves the other elements alone") {
  const Tensor before = noise<double>({1500, 701});
  const Tensor<bool> few = before > 0.999, rows = before(_, 0) > 0.9;
  specialised_and_generic([&] {
    Tensor x = before;
    x = where(few, 7, x);
    CHECK(holds(x, where(few, 7, before)));
    x = before;
    x = where(!few, x, x + 1);
    CHECK(holds(x, where(few, before + 1, before)));
    x = before;
    x = at(x, rows).add(2);
    CHECK(holds(x, at(before, rows).add(2)));
  });
}

TEST_CASE("a border of any kind leaves the middle of a row to plain vectors") {
  const Tensor picture = noise({9, 150, 3}), plane = noise({9, 150}), taps = noise({11});
  specialised_and_generic([&] {
    for (const PadMode mode : {PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::symmetric, PadMode::wrap}) {
      CAPTURE(static_cast<int>(mode));
      const auto padded = pad(picture, {{2, 0}, {4, 7}, {0, 0}}, mode) * picture(0, 0, _);
      CHECK(matches_interpreter(pad(picture, {{2, 0}, {4, 7}, {0, 0}}, mode)));
      CHECK(matches_interpreter(padded));
      CHECK(matches_interpreter(sum(sliding_window(pad(plane, {{0, 0}, {0, 10}}, mode), {11}, Axes{1}) * taps, -1)));
    }
    for (const int shift : {1, -2, 75, 149, 400})
      CHECK(matches_interpreter(roll(plane, shift, 1) - roll(picture, -shift, 1)(_, _, 1)));
  });
  CHECK(has_text(explain(pad(picture, {{0, 0}, {4, 7}, {0, 0}}, PadMode::reflect)), "lanes"));
}

}  // namespace
}  // namespace weft::testing
