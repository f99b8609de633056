// A user's program, which tests.cmake builds with flags that weft has no say in. It instantiates much of the API, and
// checks the code that the headers inline. Special floats are made and compared as bits, which -ffast-math leaves
// alone.

#ifdef WEFT_TEST_IS_CROWDED
#include "crowded.hpp"
#endif

#include <bit>
#include <complex>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <limits>
#include <memory>
#include <source_location>
#include <sstream>
#include <string>
#include <vector>

#include <unistd.h>

#include <weft/weft.hpp>

#include "own_overloads.hpp"

#if defined(WEFT_TEST_IS_CROWDED) && !(defined(__FAST_MATH__) && defined(None) && __cplusplus > 202002L)
#error "the flags did not arrive, or weft did not restore a macro"
#endif

using namespace weft;

namespace {

int failures = 0;

void check(bool holds, std::source_location site = std::source_location::current()) {
  if (holds) return;
  std::cerr << "line " << site.line() << " failed, in " << site.function_name() << '\n';
  ++failures;
}

/// Whether the elements of `x` are these small integers.
bool holds(const AnyLazy& x, const Tensor<int>& expected) { return array_equal(x, expected); }

template <class Exception>
bool throws(const auto& function) {
  try {
    function();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

template <class T>
void check_arithmetic() {
  Tensor<T> a = {{1, 2}, {3, 4}};
  const T one = a(0, std::size_t{0});
  a += a * one - 1U;
  check(holds(where(a == 3, square(a), pow(a, 2)), {{1, 9}, {25, 49}}));
  check(holds(matmul(a, eye<T>(2)), {{1, 3}, {5, 7}}));
  check(holds(sum(a, 0), {6, 10}) && holds(cumulative_sum(a[1]), {5, 12}));
  a(_, 0) = full<T>({2}, one);
  a(Tensor<int>{1}) += 1;
  check(holds(concat({a[0], *a.view().begin() * a[1]}), {1, 3, 2, 8}));
  check(item(astype<int>(a)(-1, slice(1, _))) == 8);
  const Masked<T> hidden = masked(a, a == 8);
  check(hidden(1, 1).is_masked() && holds(filled(sum(hidden, 1), 0), {4, 2}));
  if constexpr (!is_complex(dtype_of<T>)) check(holds(clip(sort(from_values(a), descending), 2, 3), {3, 3, 2, 2}));
}

void check_rearranging() {
  const Tensor<std::int64_t> a = reshape(arange(6), {std::size_t{2}, -1});
  check(holds(flip(transpose(a), 0)[0], {2, 5}) && holds(roll(a[0], 1), {2, 0, 1}));
  check(holds(pad(a[0], {1, 1U}, PadMode::edge), {0, 0, 1, 2, 2}) && holds(diff(a[1], Prepend{0}), {3, 1, 1}));
  check(holds(sliding_window(a[0], {2}), {{0, 1}, {1, 2}}) && holds(diagonal(a), {0, 4}));
  check(holds(repeat(a[0], std::vector<std::size_t>{1, 0, 2}), {0, 2, 2}) && holds(split(a, 3, 1)[2], {{2}, {5}}));
  check(holds(a(mesh({1}, {0, 2})), {{3, 5}}) && holds(at(a, 0, _).set(7)[0], {7, 7, 7}));
  check(holds(std::get<1>(meshgrid(a[0], a[1]))(_, 0), {3, 4, 5}) && holds(einsum("ij->i", a), {3, 12}));
  check(holds(unique_counts(a % 2).counts, {3, 3}) && holds(histogram(a, 2).counts, {3, 3}));
  check(holds(top_k(a[1], 1).indices, {2}) && unravel_index(argmax(a), a.shape()) == Shape{1, 2});
  Generator random(1);
  check(holds(weft::sort(random.permutation(3)), {0, 1, 2}) && item(all(random.uniform<float>({4}) < 1)));
}

void check_storage() {
  std::vector<short> values = {1, 2, 3, 4};
  wrap(values, {2, 2})(_, 1) *= 2;
  check(values[3] == 8 && adopt(std::make_unique<int[]>(2), {2}).nbytes() == 8);
  Tensor<std::string> words = {"a", "b"};
  words.extend(words(slice(1)));
  words.resize({2, 2});
  check(weft::to_string(transpose(words)) == "[['a' 'a']\n ['b' '']]");
  const auto path = std::filesystem::temp_directory_path() / ("weft-flags-" + std::to_string(getpid()) + ".npy");
  save(path, wrap(values));
  check(holds(load<float>(path), {1, 4, 3, 8}) && spec<short>({-1}).matches(load(path)));
  std::filesystem::remove(path);
}

void check_compiled() {
  Tensor<float> w = {1, 2};
  const auto [loss, slope] = value_and_grad(sum(w * w), w);
  assign(into(w), w - 0.5 * slope + loss);
  check(holds(w, {5, 5}) && explain(exp(w) + 1).kernels == 1);
  const Function twice = compile([](const auto& x) { return x + x; }, spec<float>({-1}));
  check(holds(twice(w), {10, 10}));
}

/// Each value survives the way to float and back, a NaN as some NaN.
template <class Half>
void check_round_trips() {
  bool all_survive = true;
  for (unsigned word = 0; word <= 0xFFFF; ++word) {
    const Half half = Half::from_bits(word);
    const bool is_nan = (word & ~Half::sign_bit) > Half::infinity_bits;
    const unsigned expected = is_nan ? (word & Half::sign_bit) | Half::infinity_bits | Half::quiet_bit : word;
    all_survive = all_survive && Half(static_cast<float>(half)).bits == expected;
  }
  check(all_survive);
}

void check_halves() {
  check_round_trips<float16>();
  check_round_trips<bfloat16>();
  check(float16(2049).bits == 0x6800 && float16(1e5F).bits == 0x7C00 && bfloat16(257.0).bits == 0x4380);
  check(bfloat16(float16::from_bits(0x8000)).bits == 0x8000 && float16(bfloat16::from_bits(0x7FC0)).bits == 0x7E00);
}

Tensor<float> from_bits(const std::vector<std::uint32_t>& words) {
  Tensor<float> floats = zeros<float>(words.size());
  std::memcpy(floats.data(), words.data(), words.size() * sizeof(float));
  return floats;
}

void check_special_values() {
  const Tensor<float> x = from_bits({0x7FC00000, 0xFF800000, 0x80000000, 0x3FC00000});
  check(holds(isnan(x), {1, 0, 0, 0}) && holds(x == x, {0, 1, 1, 1}) && holds(signbit(x), {0, 1, 1, 0}));
  check(!array_equal(x, x) && !allclose(x, x) && item(argmax(x)) == 0 && item(count(masked_invalid(x))) == 2);
  check(holds(x == float16::from_bits(0xFC00), {0, 1, 0, 0}) && holds(x != bfloat16::from_bits(0x7FC0), {1, 1, 1, 1}));
  std::ostringstream text;
  text << x;
  check(text.str() == "[ nan -inf -0.   1.5]");
  // The least float is not flushed as a scalar.
  const Tensor<double> least = {std::numeric_limits<float>::denorm_min()};
  check(std::bit_cast<std::uint64_t>(least(0)) == std::bit_cast<std::uint64_t>(0x1p-149));
  const Tensor<float> product = ones<float>({1}) * 0x1p-149;
  check(std::bit_cast<std::uint32_t>(product(0)) == 1 && weft::to_string(product) == "[1.e-45]");
  // Nor in the functions that work on the host.
  const Tensor<float> tiny = {0x1p-149f, 0x2p-149f, 0x3p-149f};
  check(unique_values(tiny).size() == 3 && holds(histogram(tiny, tiny).counts, {1, 2}));
}

void check_scalar_ranges() {
  const Tensor<std::uint8_t> pixels = {200};
  check(holds(pixels + 100, {44}) && item(pixels < 300) && item(pixels != -56));
  check(throws<TypeError>([&] { return pixels + 300; }));
  check(throws<IndexError>([&] { return pixels(std::numeric_limits<std::size_t>::max()); }));
}

void check_version() {
  const std::string numbers = std::to_string(WEFT_VERSION_MAJOR) + "." + std::to_string(WEFT_VERSION_MINOR) + "." +
                              std::to_string(WEFT_VERSION_PATCH);
  check(numbers == WEFT_VERSION_STRING && numbers == library_version() && numbers == WEFT_PACKAGE_VERSION);
}

template <class... Ts>
void check_arithmetic_of() {
  (check_arithmetic<Ts>(), ...);
}

}  // namespace

int main() {
  check_version();
  check_halves();
  check_special_values();
  check_compiled();
  // What follows is about the headers, so it need not wait for kernels.
  set_backend(Backend::interpreter);
  check_arithmetic_of<std::int8_t, unsigned short, int, std::uint64_t, float16, bfloat16, float, double,
                      std::complex<float>>();
  check_rearranging();
  check_storage();
  check_scalar_ranges();
  return failures == 0 ? 0 : 1;
}
