// Large intermediates that must not be stored: where only a part of one is read, and under a reduction.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <new>
#include <string>
#include <vector>

#include <weft/weft.hpp>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

/// While it lives, no tensor or temporary may be larger than this.
class BlockLimit final : public std::pmr::memory_resource {
 public:
  explicit BlockLimit(std::size_t bytes) : limit_(bytes), previous_(set_memory_resource(this)) {}
  BlockLimit(const BlockLimit&) = delete;
  ~BlockLimit() override { set_memory_resource(previous_); }

 private:
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    if (bytes > limit_) throw std::bad_alloc();
    return previous_->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    previous_->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::size_t limit_;
  std::pmr::memory_resource* previous_;
};

void in_each_mode(const std::function<void()>& check) {
  const SavedSettings saved;
  set_backend(Backend::jit);
  for (const Specialization specialization : {Specialization::always, Specialization::never}) {
    CAPTURE(static_cast<int>(specialization));
    set_specialization(specialization);
    check();
  }
  INFO("interpreted");
  set_backend(Backend::interpreter);
  check();
}

using Floats = Lazy<float>;

Floats gram(const Floats& q) { return matmul(q, transpose(q)); }
Floats differences(const Floats& x, const Floats& y) { return expand_dims(x, 1) - expand_dims(y, 0); }
Floats distances(const Floats& x) { return sum(square(differences(x, x)), -1); }

TEST_CASE("only what is shown or read of a huge product or reduction is computed") {
  // Small integers, so that every order of addition gives the same sum.
  const Tensor q = tabulate<float>({30'000, 16}, [](std::int64_t i) { return i * 7 % 11 - 5; });
  const Tensor<float> lengths = sum(q * q, 1);
  const Tensor<float> last_row = matmul(q, q[-1]);
  const Tensor<float> ends = q(std::vector{0, 1, 2, 3, -3, -2, -1});
  const auto in_short = [](const Tensor<float>& x) { return to_string(x, {.threshold = 10}); };
  const std::string shown_product = in_short(gram(ends));
  const std::string shown_distances = in_short(distances(ends));
  const std::string shown_roots = in_short(sqrt(abs(gram(ends))));
  in_each_mode([&] {
    const BlockLimit limit(8 << 20);
    CHECK(to_string(gram(q)) == shown_product);
    CHECK(to_string(distances(q)) == shown_distances);
    CHECK(to_string(sqrt(abs(gram(q)))) == shown_roots);
    CHECK(item(trace(gram(q))) == item(sum(lengths)));
    CHECK(holds(diagonal(gram(q)), lengths));
    CHECK(holds(diagonal(gram(q)(slice(1, _), slice(_, -1)), 1), lengths(slice(1, -1))));
    CHECK(item(gram(q)(-1, 5)) == last_row(5));
    CHECK(holds(gram(q)[-1], last_row));
    CHECK(holds(flip(transpose(gram(q)))(slice(2, 9), 0), flip(last_row)(slice(2, 9))));
    CHECK(holds(diagonal(distances(q)), zeros<float>(30'000)));
    CHECK(holds(cumulative_sum(gram(q), 1)[-1], cumulative_sum(last_row)));
    CHECK(is_near(matmul(softmax(gram(q), -1), q)[-1], matmul(softmax(last_row, -1), q), 1e-4));
    const Floats product = gram(q);
    CHECK(holds(product[-1] - diagonal(product), last_row - lengths));
  });
}

/// A view of any kind, which keeps two axes at least.
Floats random_view(const Floats& x, Dice& dice) {
  const std::int64_t rows = x.shape(0);
  const std::int64_t start = dice.between(0, rows - 1);
  switch (dice.between(0, 9)) {
    case 0: return transpose(x);
    case 1: return flip(x, 0);
    case 2: return roll(x, start, 0);
    case 3: return expand_dims(x[start], -1);
    case 4: return expand_dims(diagonal(x, -start), 0);
    case 5: return x(slice(start, _, dice.between(1, 9)));
    case 6: return x(slice(start, _, -dice.between(1, 9)));
    case 7: return broadcast_to(x(0, _), {3, x.shape(1)});
    case 8: return pad(x, 2, PadMode::symmetric);
    default: return x(slice(start, start + 3), slice(_, _, 2));
  }
}

TEST_CASE("views of a lazy result have the bits of the same views of the stored one") {
  const Tensor a = noise({24, 150}, 1), b = noise({24, 150}, 2);
  const Tensor ids = tabulate<int>({24}, [](std::int64_t i) { return i * 5 % 24; });
  const Floats product = matmul(a, transpose(b));
  const std::vector<Floats> sources = {
      product,
      product * transpose(product),
      softmax(product, -1),
      cumulative_sum(product, 1),
      sort(product),
      product(ids),
      concat({product, distances(a)}, 1),
      matmul(tanh(product), b(_, slice(24))),
      imag(matmul(make_complex(a, b), transpose(make_complex(b, a)))),
      sum(reshape(differences(a, b), {24, 24, 10, 15}), {2, 3}),
      astype<float>(argmax(differences(a, b), -1)),
      sum(sliding_window(product, 3, 1), -1),
  };
  for (std::uint64_t seed = 0; seed < 4 * sources.size(); ++seed) {
    CAPTURE(seed);
    Floats lazy = sources[seed % sources.size()];
    Floats stored = eval(lazy);
    Dice dice(seed), same_dice(seed);
    for (int step = 0; step < 3; ++step) {
      lazy = random_view(lazy, dice);
      stored = eval(random_view(stored, same_dice));
    }
    const Tensor<float> expected = stored;
    in_each_mode([&] { CHECK(holds(lazy, expected)); });
  }
}

TEST_CASE("a gradient finds a product of which only the diagonal is read") {
  const Tensor<float> q = {{1, 2}, {3, 4}, {5, 6}};
  const Floats product = gram(q);
  in_each_mode([&] {
    CHECK(holds(grad(trace(product), product), eye<float>(3)));
    CHECK(holds(grad(trace(product), q), 2 * q));
  });
}

TEST_CASE("a bad index is reported though the part that it picks is not read") {
  const Tensor q = noise({300, 300});
  const Tensor<int> ids = {0, 1, 2, 300};
  in_each_mode([&] { CHECK_ERROR(IndexError, eval(matmul(q(ids), q)[0]), "300"); });
}

TEST_CASE("the interpreter reduces a large broadcast in about the memory of the result, to the compiler's bits") {
  const Tensor x = noise({300, 32}, 1), y = noise({290, 32}, 2);
  const Tensor picks = tabulate<int>({300, 290}, [](std::int64_t i) { return i * 7 % 290; });
  const Floats all = differences(x, y);  // 11 MB.
  const Floats square_all = differences(x, x);
  const std::vector<Floats> reductions = {
      sum(square(all), -1),
      sqrt(sum(square(all), -1)),
      sum(abs(all)),
      max(all, 0),
      var(all, 1),
      logsumexp(all, -1),
      astype<float>(argmin(sum(square(all), -1), 1)),
      astype<float>(argmax(all)),
      sum(reshape(all, {300, -1}), 1),
      sum(flip(all, 0)(slice(1, _), _, slice(1, _)), -1),
      sum(square_all * permute_dims(square_all, {1, 0, 2}), -1),
      sum(y(picks) * expand_dims(x, 1), -1),
      real(sum(make_complex(all, all) * std::complex<float>(1, 2), -1)),
  };
  const SavedSettings saved;
  for (std::size_t i = 0; i < reductions.size(); ++i) {
    CAPTURE(i);
    set_backend(Backend::jit);
    const Tensor<float> compiled = reductions[i];
    set_backend(Backend::interpreter);
    const BlockLimit limit(1 << 20);
    CHECK(holds(reductions[i], compiled));
  }
}

}  // namespace
}  // namespace weft::testing
