// The distributions that need rejection or a search. Each element takes one word of the generator's sequence, and
// hashes from it as many more as its own loop needs, so its value depends on no other element.

#include <cmath>
#include <functional>
#include <numbers>
#include <tuple>

#include <fmt/format.h>

#include <weft/error.hpp>
#include <weft/indexing.hpp>
#include <weft/loops.hpp>
#include <weft/random.hpp>
#include <weft/scan.hpp>
#include <weft/sorting.hpp>

#include "frontend/expression/creating/random.hpp"
#include "frontend/science/formulas.hpp"

namespace weft::detail {
namespace {

using X = const AnyLazy&;

/// Beyond it, the logarithms of the factorials have too few digits to accept or reject a count by.
constexpr double largest_count = 0x1p40;
/// Below this mean, a count is found by adding up its probabilities.
constexpr double least_rejected_mean = 10;

struct Domain {
  double lowest = 0, highest = std::numeric_limits<double>::max();
  const char* text = "finite and not negative";
  bool is_whole = false;
};
constexpr Domain positive{.lowest = 1e-300, .text = "finite and positive"};

/// As doubles. A number is checked at once, and an array when it is evaluated.
AnyLazy parameter(const char* caller, const char* name, const Term& given, const Shape& shape, const Domain& domain) {
  if (is_complex(given.type().dtype)) throw TypeError(fmt::format("{}: {} must be real", caller, name));
  AnyLazy value = in_dtype(given, DType::Float64, caller);
  if (given.node.get() == nullptr) {
    const auto number = static_cast<double>(exact(given.number));
    if (number >= domain.lowest && number <= domain.highest && (!domain.is_whole || number == std::floor(number)))
      return value;
    throw Error(fmt::format("{}: {} must be {}, and is {}", caller, name, domain.text, number));
  }
  if (!runtime::broadcasts_to(extents_of(value), shape)) {
    throw ShapeError(fmt::format("{}: cannot broadcast {}, of shape {}, to the shape {}, which comes first", caller,
                                 name, to_string(extents_of(value)), to_string(shape)));
  }
  const AnyLazy is_valid =
      value >= domain.lowest && value <= domain.highest && (!domain.is_whole || value == floor(value));
  return unless_refused(calls::Refusal::parameter, !all(is_valid), value);
}

AnyLazy another_word(X words, std::uint64_t number) { return AnyLazy(compose(Op::RandomBits, {number, words})); }
AnyLazy fraction(X words, std::uint64_t number) {
  return AnyLazy(open_fractions(node_of(another_word(words, number))));
}

/// The first value that `attempt` accepts, given two fresh fractions each time, for the elements that want one.
/// It rejects with a negative value.
AnyLazy first_accepted(X words, X is_wanted, const std::function<AnyLazy(X u, X v)>& attempt) {
  const auto is_rejected = [](X /*word*/, X value) { return value < 0; };
  const auto again = [&](X word, X /*value*/) {
    return std::tuple{another_word(word, 3), attempt(fraction(word, 1), fraction(word, 2))};
  };
  const AnyLazy start = broadcast_to(where(is_wanted, -1.0, 0.0), extents_of(words));
  return std::get<1>(while_loop(is_rejected, again, std::tuple{words, start}));
}

/// The count at which the probabilities add up to `u`. That of k is the one before times `ratio(k)`.
AnyLazy count_by_search(X u, X of_zero, const std::function<AnyLazy(X k)>& ratio) {
  // Rounding can leave the sum of all just short of `u`.
  const auto goes_on = [](X /*k*/, X chance, X rest) { return rest > chance && chance > 0x1p-60; };
  const auto next = [&](X k, X chance, X rest) { return std::tuple{k + 1, chance * ratio(k + 1), rest - chance}; };
  const Shape& shape = extents_of(u);
  return std::get<0>(while_loop(
      goes_on, next, std::tuple{AnyLazy(broadcast_zero(DType::Float64, shape)), broadcast_to(of_zero, shape), u}));
}

/// By Marsaglia and Tsang's method. The draw is `factor * exp(exponent)`, which for a small `k` would underflow.
struct GammaDraw {
  GammaDraw(X words, X k) : exponent(where(k < 1, log(fraction(words, 4)) / k, 0)) {
    const AnyLazy d = where(k < 1, k + 1, k) - 1.0 / 3;
    factor = d * first_accepted(words, true, [&](X u, X v) {
               const AnyLazy normal = erfinv(2 * u - 1) * std::numbers::sqrt2;
               const AnyLazy root = maximum(1 + normal * rsqrt(9 * d), 1e-50);
               const AnyLazy cube = root * root * root;
               return where(log(v) < 0.5 * normal * normal + d * (1 - cube + log(cube)), cube, -1);
             });
  }

  AnyLazy factor, exponent;
};

/// Hörmann's transformed rejection. `a`, `b` and `centre` shape the hat, and `height` is that of its envelope.
AnyLazy count_by_rejection(X words, X is_wanted, X a, X b, X centre, X height,
                           const std::function<AnyLazy(X k)>& log_chance) {
  return first_accepted(words, is_wanted, [&](X u, X v) {
    const AnyLazy margin = 0.5 - abs(u - 0.5);
    const AnyLazy k = floor((2 * a / margin + b) * (u - 0.5) + centre);
    return where(log(v * height / (a / (margin * margin) + b)) <= log_chance(k), k, -1);
  });
}

AnyLazy weighted_positions(RandomState& state, const AnyLazy& weights, const Shape& shape, bool replaces) {
  const std::int64_t members = extents_of(weights)[0], count = element_count("choice", shape);
  const AnyLazy is_bad = !all(weights >= 0 && isfinite(weights)) || count_nonzero(weights) < (replaces ? 1 : count);
  const AnyLazy scaled = weights / max(weights);
  if (!replaces) {  // Each member waits an exponential time, and the first to end are taken.
    const AnyLazy waits = log(-log(AnyLazy(open_fractions(next_words("choice", state, members))))) - log(weights);
    return unless_refused(calls::Refusal::weights, is_bad, reshape(top_k(waits, count, smallest).indices, shape));
  }
  const AnyLazy sums = cumulative_sum(scaled);
  const AnyLazy needles = AnyLazy(open_fractions(next_words("choice", state, shape))) * sums[-1];
  return unless_refused(calls::Refusal::weights, is_bad, minimum(searchsorted(sums, needles), members - 1));
}

/// Distinct positions. For a few of very many, it follows only those through Hoang, Morris and Rogaway's swap-or-not
/// shuffle, in each round of which a position trades places with its mirror image about a key, or does not.
AnyLazy distinct_positions(RandomState& state, std::int64_t members, std::int64_t count) {
  constexpr std::int64_t rounds = 256;
  if (members < 1 << 16 || members / 64 < count)
    return AnyLazy(slice_axis(draw_permutation(state, members), 0, 0, count));
  const AnyLazy keys(draw_integers(state, DType::Int64, rounds, 0, members, false));
  const auto one_round = [&](X position, X key, X word) {
    const AnyLazy mirror = key - position + where(key < position, members, 0);
    const AnyLazy coin(compose(Op::RandomBits, {astype(maximum(position, mirror), DType::UInt64), word}));
    return where((coin & 1) == 1, mirror, position);
  };
  return scan(one_round, AnyLazy(arange(count)), std::tuple{keys, AnyLazy(next_words("choice", state, rounds))})[-1];
}

}  // namespace

NodeRef draw_exponential(RandomState& state, DType dtype, const Shape& shape, const Term& scale) {
  const AnyLazy mean = parameter("exponential", "the scale", scale, shape, {});
  return convert(node_of(mean * -log(AnyLazy(open_fractions(next_words("exponential", state, shape))))), dtype);
}

NodeRef draw_gamma(RandomState& state, DType dtype, const Shape& shape, const Term& k, const Term& scale) {
  const AnyLazy order = parameter("gamma", "k", k, shape, {}), unit = parameter("gamma", "the scale", scale, shape, {});
  const GammaDraw draw(AnyLazy(next_words("gamma", state, shape)), order);
  return convert(node_of(unit * draw.factor * exp(draw.exponent)), dtype);
}

NodeRef draw_beta(RandomState& state, DType dtype, const Shape& shape, const Term& a, const Term& b) {
  const AnyLazy first = parameter("beta", "a", a, shape, positive), second = parameter("beta", "b", b, shape, positive);
  const AnyLazy words(next_words("beta", state, shape));
  const GammaDraw x(words, first), y(another_word(words, 5), second);
  return convert(node_of(sigmoid(log(x.factor / y.factor) + (x.exponent - y.exponent))), dtype);
}

NodeRef draw_poisson(RandomState& state, const Shape& shape, const Term& mean) {
  const AnyLazy rate = parameter("poisson", "the mean", mean, shape, {0, largest_count, "from 0 to 2^40"});
  const AnyLazy words(next_words("poisson", state, shape));
  const AnyLazy is_large = rate >= least_rejected_mean;
  const AnyLazy few =
      count_by_search(fraction(words, 4), where(is_large, 1, exp(-rate)), [&](X k) { return rate / k; });
  const AnyLazy b = 0.931 + 2.53 * sqrt(rate);
  const AnyLazy many =
      count_by_rejection(words, is_large, 0.02483 * b - 0.059, b, rate + 0.43, 1.1239 + 1.1328 / (b - 3.4),
                         [&](X k) { return k * log(rate) - rate - lgamma(k + 1); });
  return convert(node_of(few + many), DType::Int64);
}

NodeRef draw_binomial(RandomState& state, const Shape& shape, const Term& trials, const Term& chance) {
  const AnyLazy n = parameter("binomial", "the number of trials", trials, shape,
                              {0, largest_count, "whole, and from 0 to 2^40", true});
  const AnyLazy given = parameter("binomial", "the chance", chance, shape, {0, 1, "from 0 to 1"});
  const AnyLazy words(next_words("binomial", state, shape));
  const AnyLazy p = minimum(given, 1 - given), odds = p / (1 - p);
  const AnyLazy is_large = n * p >= least_rejected_mean;
  const AnyLazy few = minimum(n, count_by_search(fraction(words, 4), where(is_large, 1, exp(n * log1p(-p))),
                                                 [&](X k) { return odds * (n + 1 - k) / k; }));
  const AnyLazy spread = sqrt(n * p * (1 - p)), mode = floor((n + 1) * p);
  const AnyLazy b = 1.15 + 2.53 * spread;
  // Outside the range, a factorial's logarithm is infinite.
  const auto log_chance = [&](X k) { return k * log(odds) - lgamma(k + 1) - lgamma(n - k + 1); };
  const AnyLazy peak = log_chance(mode);
  const AnyLazy many = count_by_rejection(words, is_large, 0.0248 * b + 0.01 * p - 0.0873, b, n * p + 0.5,
                                          (2.83 + 5.1 / b) * spread, [&](X k) { return log_chance(k) - peak; });
  return convert(node_of(where(given > 0.5, n - (few + many), few + many)), DType::Int64);
}

NodeRef draw_choice(RandomState& state, const Term& population, const Shape& shape, const Term* weights,
                    bool replaces) {
  const bool is_array = population.node.get() != nullptr;
  if (is_array && population.node->layout->shape.empty())
    throw ShapeError("choice: the population needs an axis, and the shape is ()");
  const std::int64_t members =
      is_array ? population.node->layout->shape[0] : static_cast<std::int64_t>(population.number.bits);
  const std::int64_t count = element_count("choice", shape);
  if (members < (replaces ? std::min<std::int64_t>(count, 1) : count)) {
    throw ShapeError(fmt::format("choice: cannot take {} from {} members{}", count, members,
                                 replaces ? "" : " without replacement"));
  }
  AnyLazy chances;
  if (weights != nullptr) {
    if (is_complex(weights->type().dtype)) throw TypeError("choice: the weights must be real");
    chances = in_dtype(*weights, DType::Float64, "choice");
    if (extents_of(chances) != Shape{members})
      throw ShapeError(fmt::format("choice: there are {} members, and the weights have shape {}", members,
                                   to_string(extents_of(chances))));
  }
  const NodeRef positions = count == 0           ? broadcast_zero(DType::Int64, shape)
                            : weights != nullptr ? node_of(weighted_positions(state, chances, shape, replaces))
                            : replaces           ? draw_integers(state, DType::Int64, shape, 0, members, false)
                                                 : reshape_node(distinct_positions(state, members, count), shape);
  return is_array ? take_node(population.node, AnyLazy(positions), 0) : positions;
}

}  // namespace weft::detail
