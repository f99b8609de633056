// Thousands of tiny graphs that differ only in their views, extents, strides and sharing are matched against each
// other. Wherever one is said to serve another, interpreting it must give the other's result.

#include <doctest/doctest.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/assumptions.hpp"
#include "graph/generalize.hpp"
#include "graph/match.hpp"
#include "runtime/interpreter/interpreter.hpp"
#include "runtime/plan/signature.hpp"
#include "tests/support/random/steps.hpp"

namespace weft::testing {
namespace {

/// `view(-a) - view(-b)`, or one side of it, at times summed. Extents of 1 and equal extents are common, since they
/// make different views look alike.
class Sample {
 public:
  explicit Sample(std::uint64_t seed) : draft_(seed, false) {
    Dice& dice = draft_.dice;
    Shape shape;
    for (int rank = dice.pick({1, 2, 2, 2, 3}); rank > 0; --rank) shape.push_back(dice.pick({1, 1, 2, 2, 3, 4}));
    const Value first = negated_operand(shape);
    Value value = rearranged(first);
    if (dice.percent(60)) {
      for (std::int64_t& extent : shape) extent = dice.percent(25) ? 1 : extent;
      const Value other = rearranged(dice.percent(30) ? first : negated_operand(shape));
      if (broadcast_shapes(value.shape(), other.shape())) value = draft_.apply(Op::Subtract, {value, other});
    }
    if (value.rank() > 0 && dice.percent(25)) {
      const Axes axes = {dice.below(value.rank())};
      const detail::ReductionOptions options{.axes = &axes, .keep_dims = dice.percent(50)};
      value = draft_.add(detail::make_statistic(detail::Statistic::Sum, value.node, options), "sum");
    }

    target_ = draft_.new_window(DType::Int64, value.shape());
    const detail::Argument source(value.node);
    const detail::NodeRef target = target_.node();
    const runtime::Store stores[] = {{&source, target.get()}};
    runtime::FlatCall call;
    call.flatten(stores);
    graph = call.to_graph();
    arguments_ = call.arguments();
    expected = run(graph, arguments_);
  }

  [[nodiscard]] Bytes run_as(const graph::Graph& general, const graph::Match& match) const {
    std::vector<std::uint64_t> arguments;
    for (const graph::Slot slot : match.slots) arguments.push_back(arguments_.at(slot));
    return run(instantiate(general, match.symbols), arguments);
  }

  graph::Graph graph;
  Bytes expected;

 private:
  /// A view of a stored operand would only change its strides, so the views are of an expression.
  Value negated_operand(const Shape& shape) {
    const Window window = draft_.new_window(DType::Int64, shape);
    for (std::int64_t offset = 0; offset < window.buffer->size; ++offset) {
      const std::uint64_t distinct = draft_.dice.bits();
      std::memcpy(window.buffer->at(offset), &distinct, sizeof distinct);
    }
    return draft_.apply(Op::Negative, {draft_.add_operand(window)});
  }

  Value rearranged(Value value) {
    Dice& dice = draft_.dice;
    for (int steps = dice.pick({0, 1, 1, 2, 3}); steps > 0 && value.rank() > 0; --steps) {
      const std::int64_t axis = dice.below(value.rank()), position = dice.below(value.shape()[axis]);
      const Axes order = dice.permutation(value.rank());
      switch (dice.below(6)) {
        case 0: value = draft_.add(detail::permute_axes(value.node, &order), "permute"); break;
        case 1: value = index_axis(draft_, value, axis, slice(position, _, dice.pick({1, 1, 2, -1, -2}))); break;
        case 2: value = index_axis(draft_, value, axis, position); break;
        case 3: value = value.rank() < 3 ? index_axis(draft_, value, axis, newaxis) : value; break;
        case 4: value = draft_.add(detail::broadcast_node(value.node, stretched(value.shape())), "broadcast"); break;
        default: add_reshape(draft_, value), value = draft_.values.back();
      }
    }
    return value;
  }

  Shape stretched(Shape shape) {
    for (std::int64_t& extent : shape) extent = extent == 1 ? draft_.dice.between(1, 3) : extent;
    return shape;
  }

  [[nodiscard]] Bytes run(const graph::Graph& exact, const std::vector<std::uint64_t>& arguments) const {
    target_.buffer->reset();
    runtime::interpret(exact, arguments, true);
    return target_.buffer->contents();
  }

  Draft draft_;
  Window target_;
  std::vector<std::uint64_t> arguments_;
};

TEST_CASE("whatever matches computes the same") {
  using graph::Assume;
  std::deque<Sample> samples;
  std::map<std::uint64_t, std::vector<graph::Graph>> families;
  std::set<std::string> known;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    const graph::Graph& exact = samples.emplace_back(seed).graph;
    const graph::Generic ordered = generalize(exact, Assume::Order);
    const auto keeping = [&](graph::Keep keep) { return with_assumptions(ordered.graph, {&ordered.symbols, 1}, keep); };
    for (const graph::Graph& general : {exact, keeping(graph::Keep::ShortAxes), keeping(graph::Keep::Borders),
                                        ordered.graph, generalize(exact, Assume::Nothing).graph}) {
      REQUIRE_MESSAGE(match(general, exact), (to_string(general) + "does not serve\n" + to_string(exact)));
      REQUIRE(family_of(general) == family_of(exact));
      if (known.insert(encode(general)).second) families[family_of(general)].push_back(general);
    }
  }

  int matches = 0;
  for (const Sample& sample : samples) {
    for (const graph::Graph& general : families[family_of(sample.graph)]) {
      const std::optional<graph::Match> found = match(general, sample.graph);
      if (!found) continue;
      ++matches;
      if (sample.run_as(general, *found) == sample.expected) continue;
      FAIL((to_string(general) + "is taken for\n" + to_string(sample.graph)));
    }
  }
  CHECK(matches > 30'000);
}

}  // namespace
}  // namespace weft::testing
