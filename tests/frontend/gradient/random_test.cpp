// The gradients of seeded random programs must match finite differences, and compiled they must match the interpreter
// bit for bit.
//
// All inputs move at once along a random direction, so a few evaluations check every element. The loss must change as
// the gradient's projection on that direction says, and the gradient as the projection's own gradient says.
//
// WEFT_TEST_SEED is the first seed and WEFT_TEST_PROGRAMS the count. With a count of 1, the program is printed before
// it is differentiated.

#include <doctest/doctest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <exception>
#include <iostream>
#include <iterator>
#include <numeric>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <weft/weft.hpp>

#include "tests/frontend/gradient/differences.hpp"
#include "tests/frontend/gradient/program.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/sanitizer.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing::gradient {
namespace {

std::uint64_t program_count() { return program_count_or(WEFT_TEST_HAS_ASAN ? 150 : 700); }
bool is_replay() { return program_count() == 1; }
bool is_compiled_seed(std::uint64_t seed) { return seed % 50 == 0; }

// Both are relative to the size of what is differenced.
constexpr double tolerance = 1e-7;
constexpr double roughness_limit = 1e-8;

/// The elements of all inputs, or something about each, end to end.
using Elements = std::vector<double>;

template <class Arrays>
Elements elements_of(const Arrays& arrays) {
  Elements elements;
  for (const auto& array : arrays) std::copy(array.begin(), array.end(), std::back_inserter(elements));
  return elements;
}

struct Outcome {
  double loss = 0;
  Elements gradient = {};
  Elements curvature = {};  ///< The gradient of the gradient's projection on the direction.
};

std::vector<Value> gradients_of(const Value& loss, const Draft& draft) {
  std::vector<Value> inputs;
  for (const Input& input : draft.inputs()) inputs.push_back(input.value);
  std::vector<Value> gradients = grad(loss, inputs, allow_unused);
  for (std::size_t i = 0; i < inputs.size(); ++i) require_shape(gradients.at(i), inputs[i].shape());
  return gradients;
}

Value projection_of(const std::vector<Value>& gradients, const Draft& draft) {
  Value projection = 0.0;
  for (std::size_t i = 0; i < gradients.size(); ++i) {
    projection = projection + sum(gradients[i] * draft.inputs()[i].direction);
  }
  return projection;
}

Outcome differentiate_expression(std::uint64_t seed) {
  Draft draft(seed, Style::Expression);
  const Value loss = write_program(draft);
  const std::vector<Value> gradients = gradients_of(loss, draft);
  return {item(loss), elements_of(eval(gradients)),
          elements_of(eval(gradients_of(projection_of(gradients, draft), draft)))};
}

Outcome differentiate_on_tape(std::uint64_t seed) {
  Draft draft(seed, Style::Assignments, {}, true);
  const Value lazy_loss = write_program(draft);
  const Tensor<double> loss = lazy_loss;
  const Value chosen = draft.dice.percent(50) ? Value(loss) : lazy_loss;
  if (loss.requires_grad()) backward(chosen);
  std::vector<View<double>> gradients;
  for (const Tensor<double>& leaf : draft.leaves()) {
    require_shape(gradients.emplace_back(leaf.grad()), leaf.shape());
  }
  return {loss(), elements_of(gradients)};
}

bool have_same_bits(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }

/// Checks one seed's program. A fault is an exception.
class Trial {
 public:
  Trial(std::uint64_t seed, Style style) : seed_(seed), style_(style), draft_(seed, style) {}

  /// Returns whether the program is smooth enough for the differences to judge it.
  bool run() {
    set_backend(Backend::interpreter);
    write_program(draft_);
    if (is_replay()) std::cout << "seed " << seed_ << ":\n" << listing() << std::endl;
    const Outcome outcome = differentiate();
    const bool is_smooth = check_first_order(outcome) && (style_ != Style::Expression || check_second_order(outcome));
    if (is_compiled_seed(seed_) && chosen_backend_ != Backend::interpreter) check_compiled(outcome);
    return is_smooth;
  }

  [[nodiscard]] std::string listing() const { return draft_.listing(); }

 private:
  [[nodiscard]] Outcome differentiate() const {
    return style_ == Style::Expression ? differentiate_expression(seed_) : differentiate_on_tape(seed_);
  }

  [[nodiscard]] Samples sample_loss(std::optional<std::int64_t> element = std::nullopt) const {
    Samples samples;
    for (std::size_t point = 0; point < Samples::count; ++point) {
      Draft draft(seed_, style_, {Samples::distance_of(point), element});
      samples[point] = item(write_program(draft));
    }
    return samples;
  }

  /// One for each element of the gradient.
  [[nodiscard]] std::vector<Samples> sample_gradient() const {
    std::vector<Samples> samples;
    for (std::size_t point = 0; point < Samples::count; ++point) {
      Draft draft(seed_, style_, {Samples::distance_of(point)});
      const Elements gradient = elements_of(eval(gradients_of(write_program(draft), draft)));
      samples.resize(gradient.size());
      for (std::size_t i = 0; i < gradient.size(); ++i) samples[i][point] = gradient[i];
    }
    return samples;
  }

  [[nodiscard]] bool check_first_order(const Outcome& outcome) const {
    const Samples loss = sample_loss();
    const double scale = 1 + std::abs(loss.middle()) + std::abs(loss.slope());
    if (!loss.are_finite() || loss.roughness() > roughness_limit * scale) return false;
    if (outcome.loss != loss.middle()) fail(fmt::format("the loss is {}, not {}", outcome.loss, loss.middle()));

    double slope = 0;
    const double* next = outcome.gradient.data();
    for (const Input& input : draft_.inputs()) {
      slope = std::inner_product(input.direction.begin(), input.direction.end(), next, slope);
      next += input.direction.size();
    }
    if (std::abs(slope - loss.slope()) <= tolerance * scale) return true;
    fail(fmt::format("the slope is {}, not {}{}", slope, loss.slope(), first_wrong_element(outcome.gradient, scale)));
  }

  /// Moves one element at a time, which is too slow for anything but a report.
  [[nodiscard]] std::string first_wrong_element(const Elements& gradient, double scale) const {
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      const double expected = sample_loss(i).slope();
      if (std::abs(gradient[i] - expected) <= tolerance * scale) continue;
      return fmt::format("; the gradient at {} is {}, not {}", name_of(i), gradient[i], expected);
    }
    return "";
  }

  [[nodiscard]] bool check_second_order(const Outcome& outcome) const {
    const std::vector<Samples> gradient = sample_gradient();
    double scale = 1;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      if (!gradient[i].are_finite()) fail(fmt::format("the gradient at {} is not finite nearby", name_of(i)));
      scale = std::max(scale, std::abs(gradient[i].middle()) + std::abs(gradient[i].slope()));
    }
    const auto is_rough = [&](const Samples& each) { return each.roughness() > roughness_limit * scale; };
    if (std::ranges::any_of(gradient, is_rough)) return false;
    for (std::size_t i = 0; i < gradient.size(); ++i) {
      if (std::abs(outcome.curvature[i] - gradient[i].slope()) <= tolerance * scale) continue;
      fail(fmt::format("the second gradient at {} is {}, not {}", name_of(i), outcome.curvature[i],
                       gradient[i].slope()));
    }
    return true;
  }

  void check_compiled(const Outcome& interpreted) const {
    set_backend(Backend::jit);
    set_specialization(Dice(seed_).percent(70) ? Specialization::always : Specialization::never);
    const Outcome compiled = differentiate();
    check_same_bits("gradient", compiled.gradient, interpreted.gradient);
    check_same_bits("second gradient", compiled.curvature, interpreted.curvature);
  }

  void check_same_bits(const char* what, const Elements& compiled, const Elements& interpreted) const {
    for (std::size_t i = 0; i < compiled.size(); ++i) {
      if (have_same_bits(compiled[i], interpreted[i]) || (std::isnan(compiled[i]) && std::isnan(interpreted[i]))) {
        continue;
      }
      fail(fmt::format("the {} at {} is {} compiled, and {} interpreted", what, name_of(i), compiled[i],
                       interpreted[i]));
    }
  }

  [[nodiscard]] std::string name_of(std::size_t element) const {
    auto position = static_cast<std::int64_t>(element);
    auto input = draft_.inputs().begin();
    for (; position >= input->value.size(); ++input) position -= input->value.size();
    return input->name + to_string(unravel_index(position, input->value.shape()));
  }

  [[noreturn]] static void fail(const std::string& fault) { throw std::runtime_error(fault); }

  SavedSettings saved_;
  Backend chosen_backend_ = backend();
  std::uint64_t seed_;
  Style style_;
  Draft draft_;
};

/// Returns whether the seed was judged.
bool check_seed(std::uint64_t seed, Style style) {
  static int listings_left = 10;
  // A context, unlike a message, is reported even if a kernel crashes.
  INFO("WEFT_TEST_SEED=", seed, " WEFT_TEST_PROGRAMS=1");
  Trial trial(seed, style);
  std::string fault;
  bool is_judged = true;
  try {
    is_judged = trial.run();
  } catch (const std::exception& error) {
    fault = error.what();
    if (!is_replay() && listings_left-- > 0) fault += "\n" + trial.listing();
  }
  CHECK_MESSAGE(fault.empty(), fault);
  return is_judged;
}

void check_seeds(Style style) {
  std::uint64_t passed_over = 0;
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count(); ++seed) {
    if (!check_seed(seed, style)) ++passed_over;
  }
  // Otherwise a fault that made values rough or NaN would go unseen.
  CHECK_MESSAGE(passed_over <= 2 + program_count() / 100, "too many programs are not smooth");
}

TEST_CASE("grad of random programs matches finite differences to second order") { check_seeds(Style::Expression); }

TEST_CASE("backward through random assignments matches finite differences") { check_seeds(Style::Assignments); }

}  // namespace
}  // namespace weft::testing::gradient
