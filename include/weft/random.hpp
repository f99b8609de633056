#pragma once

// Random numbers. An element is a hash of the seed and of its place in the generator's sequence, so a draw is an
// ordinary expression: it fuses, and has the same values whenever and however it is evaluated.

#include <cstdint>
#include <type_traits>

#include <weft/creation.hpp>
#include <weft/detail/option_bases.hpp>
#include <weft/detail/reals.hpp>

namespace weft {

namespace detail {

struct RandomState {
  std::uint64_t seed = 0;
  std::uint64_t position = 0;  ///< How many words have been drawn.

  friend bool operator==(const RandomState&, const RandomState&) = default;
};

/// Each advances `state`, unless it throws.
NodeRef draw_uniform(RandomState& state, DType dtype, const Shape& shape, double low, double high);
NodeRef draw_normal(RandomState& state, DType dtype, const Shape& shape, double mean, double stddev);
NodeRef draw_integers(RandomState& state, DType dtype, const Shape& shape, Number low, Number high, bool endpoint);
NodeRef draw_permutation(RandomState& state, std::int64_t count);
NodeRef draw_shuffled(RandomState& state, const Argument& x, std::int64_t axis);
NodeRef draw_categories(RandomState& state, const Argument& logits);
NodeRef draw_exponential(RandomState& state, DType dtype, const Shape& shape, const Term& scale);
NodeRef draw_gamma(RandomState& state, DType dtype, const Shape& shape, const Term& k, const Term& scale);
NodeRef draw_beta(RandomState& state, DType dtype, const Shape& shape, const Term& a, const Term& b);
NodeRef draw_poisson(RandomState& state, const Shape& shape, const Term& mean);
NodeRef draw_binomial(RandomState& state, const Shape& shape, const Term& trials, const Term& chance);
/// `population` is a count, or an array. `weights` is null for equal ones.
NodeRef draw_choice(RandomState& state, const Term& population, const Shape& shape, const Term* weights, bool replaces);

template <class T>
constexpr DType drawn_dtype() {
  static_assert(is_float(dtype_of<T>), "weft: this distribution gives real floats; convert them with astype");
  return dtype_of<T>;
}

/// A count stands for the integers below it.
template <class X>
concept Population = Expression<X> || Integral<X>;
template <Population X>
using chosen_t = lazy_of<std::conditional_t<Integral<X>, std::int64_t, element_t<X>>>;

}  // namespace detail

/// Whether `choice` may take a member again.
struct Replace : detail::Flag {
  using Flag::Flag;
};

inline constexpr Replace without_replacement{false};

/// A sequence of random numbers, fixed by its seed. Each call takes the next of them and returns them lazily. A copy
/// continues from the same place. Threads may share what it returns, but not the generator. Not for cryptography.
class Generator {
 public:
  explicit Generator(std::uint64_t seed = 0) : state_{seed} {}

  /// In [low, high), once both are rounded to `T`.
  template <Element T = double>
  Lazy<T> uniform(const Shape& shape, double low = 0, double high = 1) {
    static_assert(is_float(dtype_of<T>),
                  "weft: uniform gives real floats; for integers use integers(shape, low, high)");
    return Lazy<T>(detail::draw_uniform(state_, dtype_of<T>, shape, low, high));
  }

  template <Element T = double>
  Lazy<T> normal(const Shape& shape, double mean = 0, double stddev = 1) {
    static_assert(is_float(dtype_of<T>), "weft: normal gives real floats; convert them with astype or make_complex");
    return Lazy<T>(detail::draw_normal(state_, dtype_of<T>, shape, mean, stddev));
  }

  /// In [low, high), or [low, high] with `Endpoint{true}`.
  template <Element T = std::int64_t, detail::Integral Low, detail::Integral High>
  Lazy<T> integers(const Shape& shape, Low low, High high, Endpoint endpoint = {false}) {
    static_assert(std::is_integral_v<T>, "weft: integers gives integers or bools; for floats use uniform");
    return Lazy<T>(detail::draw_integers(state_, dtype_of<T>, shape, low, high, endpoint.value));
  }

  // The parameters of these five are numbers, or arrays that broadcast to the shape.

  /// With that mean.
  template <Element T = double>
  Lazy<T> exponential(const Shape& shape, const detail::Term& scale = 1) {
    return Lazy<T>(detail::draw_exponential(state_, detail::drawn_dtype<T>(), shape, scale));
  }

  /// With the mean `k * scale`.
  template <Element T = double>
  Lazy<T> gamma(const Shape& shape, const detail::Term& k, const detail::Term& scale = 1) {
    return Lazy<T>(detail::draw_gamma(state_, detail::drawn_dtype<T>(), shape, k, scale));
  }

  template <Element T = double>
  Lazy<T> beta(const Shape& shape, const detail::Term& a, const detail::Term& b) {
    return Lazy<T>(detail::draw_beta(state_, detail::drawn_dtype<T>(), shape, a, b));
  }

  Lazy<std::int64_t> poisson(const Shape& shape, const detail::Term& mean = 1) {
    return Lazy<std::int64_t>(detail::draw_poisson(state_, shape, mean));
  }

  Lazy<std::int64_t> binomial(const Shape& shape, const detail::Term& trials, const detail::Term& chance) {
    return Lazy<std::int64_t>(detail::draw_binomial(state_, shape, trials, chance));
  }

  /// Sub-tensors along the first axis of an array, or integers below a count.
  template <detail::Population X>
  detail::chosen_t<X> choice(const X& population, const Shape& shape = {}, Replace replace = Replace(true)) {
    return detail::chosen_t<X>(detail::draw_choice(state_, population, shape, nullptr, replace.value));
  }

  /// The same, in proportion to a weight for each.
  template <detail::Population X>
  detail::chosen_t<X> choice(const X& population, const Shape& shape, const detail::Reals& weights,
                             Replace replace = Replace(true)) {
    return detail::chosen_t<X>(detail::draw_choice(state_, population, shape, &weights, replace.value));
  }

  /// 0, 1, ..., count - 1, in a random order.
  Lazy<std::int64_t> permutation(detail::Integer count) {
    return Lazy<std::int64_t>(detail::draw_permutation(state_, count.value));
  }

  /// `x`, with its sub-tensors along an axis in a random order.
  template <Expression X>
  detail::lazy_of<element_t<X>> permutation(const X& x, detail::Integer axis = 0) {
    return detail::lazy_of<element_t<X>>(detail::draw_shuffled(state_, x, axis.value));
  }

  /// A position along the last axis for each row, drawn with the probabilities `softmax(logits, -1)`.
  template <Expression X>
  Lazy<std::int64_t> categorical(const X& logits) {
    static_assert(!detail::ComplexElement<element_t<X>>, "weft: categorical takes real logits");
    return Lazy<std::int64_t>(detail::draw_categories(state_, logits));
  }

  /// Whether they will draw the same numbers.
  friend bool operator==(const Generator&, const Generator&) = default;

 private:
  detail::RandomState state_;
};

}  // namespace weft
