#pragma once

// Random numbers. An element is a hash of the seed and of its place in the generator's sequence, so a draw is an
// ordinary expression: it fuses, and has the same values whenever and however it is evaluated.

#include <cstdint>
#include <type_traits>

#include <weft/creation.hpp>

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

}  // namespace detail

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
