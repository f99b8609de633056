// Gradients of random programs on arrays that are large enough to be tiled must have the interpreter's bits. They bring
// together what forward programs seldom do: halos through borders, and values that several nests read.
//
// WEFT_TEST_SEED and WEFT_TEST_PROGRAMS are as in random_programs_test.cpp.

#include <string>
#include <vector>

#include "tests/support/checks.hpp"
#include "tests/support/data.hpp"
#include "tests/support/random/dice.hpp"
#include "tests/support/random/seeds.hpp"
#include "tests/support/settings.hpp"

namespace weft::testing {
namespace {

using Value = Lazy<float>;

class Program {
 public:
  explicit Program(std::uint64_t seed) : dice_(seed) {
    Shape shape = {dice_.between(40, 260), dice_.between(70, 1300)};
    if (dice_.percent(25)) shape = {dice_.between(2, 5), dice_.between(40, 120), dice_.between(70, 300)};
    value_ = new_input(shape);
    for (std::int64_t left = dice_.between(2, 5); left > 0; --left) step();
  }

  /// Some of the value, the loss and the gradients, in any order.
  std::vector<Value> results() {
    const Value loss = dice_.percent(50) ? sum(square(value_)) : sum(value_ * noise(value_.shape(), 99));
    std::vector<Value> all = grad(loss, inputs_, allow_unused);
    for (const Value& extra : {value_, loss}) {
      if (dice_.percent(60)) all.insert(all.begin() + dice_.below(all.size() + 1), extra);
    }
    return all;
  }

 private:
  Value new_input(const Shape& shape) { return inputs_.emplace_back(noise(shape, static_cast<int>(inputs_.size()))); }

  [[nodiscard]] Value part(int axis, const Slice& range) const {
    return axis == -1 ? value_(ellipsis, range) : value_(ellipsis, range, _);
  }

  Value stencil(int axis) {
    const std::int64_t reach = dice_.pick({1, 2, 2, 4, 11});
    const std::int64_t middle = dice_.below(reach);
    return part(axis, slice(reach, _)) * part(axis, slice(_, -reach)) + part(axis, slice(middle, middle - reach));
  }

  Value bordered(int axis) {
    const PadMode mode = dice_.pick({PadMode::constant, PadMode::edge, PadMode::reflect, PadMode::wrap});
    const std::int64_t before = dice_.pick({0, 1, 3, 20});
    const std::int64_t after = dice_.pick({0, 1, 2, 9});
    const Value last = moveaxis(value_, axis, -1);
    const Value wider = last.ndim() == 2 ? pad(last, {{0, 0}, {before, after}}, mode)
                                         : pad(last, {{0, 0}, {0, 0}, {before, after}}, mode);
    return moveaxis(wider, -1, axis);
  }

  Value next(int axis) {
    switch (dice_.below(12)) {
      case 0: return tanh(value_ + new_input(value_.shape(-1)));
      case 1: return value_ / sqrt(mean(square(value_), axis, keepdims) + 1);
      case 2: return exp(value_ - max(value_, axis, keepdims));
      case 3: return tanh(matmul(value_, new_input({value_.shape(-1), dice_.between(60, 150)})) * 0.1);
      case 4: return value_.shape(axis) > 100 ? part(axis, slice(dice_.below(2), _, 2)) : flip(value_, axis);
      case 5: return mean(sliding_window(tanh(value_), 3, Axes{axis}), -1);
      case 6: return concat({sin(value_), part(axis, slice(_, dice_.pick({2, 30})))}, axis);
      case 7:
      case 8: return bordered(axis);
      default: return value_.shape(axis) > 20 ? stencil(axis) : cos(value_);
    }
  }

  void step() { value_ = next(dice_.percent(50) ? -1 : -2); }

  Dice dice_;
  std::vector<Value> inputs_;
  Value value_;
};

TEST_CASE("tiled gradients match the interpreter") {
  const SavedSettings saved;
  set_num_threads(3);
  for (std::uint64_t seed = first_seed(); seed < first_seed() + program_count_or(30); ++seed) {
    CAPTURE(seed);
    const std::vector<Value> results = Program(seed).results();
    set_backend(Backend::interpreter);
    const std::vector<Tensor<float>> expected = eval(results);
    set_backend(Backend::jit);
    set_specialization(seed % 5 == 4 ? Specialization::never : Specialization::always);
    const std::vector<Tensor<float>> compiled = eval(results);
    for (std::size_t i = 0; i < results.size(); ++i) CHECK(holds(compiled[i], expected[i]));
  }
}

}  // namespace
}  // namespace weft::testing
