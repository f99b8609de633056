#pragma once

#include <cstdint>
#include <vector>

#include "codegen/stages/stage.hpp"

namespace weft::codegen {

/// Quick steps of an argmin or argmax ignore NaN, so the loop runs again with exact steps if there was one.
enum class Steps : std::uint8_t { Quick, Exact };

/// One reduction of a stage as running values, with the code that updates, joins and finishes them. The code is made of
/// ordinary ops, so every schedule and the back end treat all reductions alike.
class FoldRule {
 public:
  struct State {
    DType dtype;
    std::uint64_t initial;
  };
  using Values = std::vector<ValueId>;

  FoldRule(const Stage& stage, const Output& output, Steps steps = Steps::Quick);

  [[nodiscard]] const std::vector<State>& states() const { return states_; }
  /// How many sets of running values the order of the reduction prescribes, for a loop longer than a sequence.
  [[nodiscard]] int logical_lanes() const { return logical_lanes_; }
  [[nodiscard]] bool is_sequential() const { return logical_lanes_ == 1; }
  [[nodiscard]] bool allows_lanes_along() const { return allows_lanes_along_; }

  /// Takes in one element. `body` holds the stage's values.
  [[nodiscard]] Values step(Body& body, const Values& state) const;
  /// The same in fewer ops. The caller must start again with `step` if `needs_exact` says so.
  [[nodiscard]] Values quick_step(Body& body, const Values& state) const;
  /// Joins two sets of running values, of elements that may interleave.
  [[nodiscard]] Values merge(Body& body, const Values& a, const Values& b) const;
  /// Whether quick steps or merges may have gone wrong, or absent if they cannot.
  [[nodiscard]] ValueId needs_exact(Body& body, const Values& state, bool is_merged) const;
  [[nodiscard]] ValueId finish(Body& body, const Values& state) const;

 private:
  enum class Form : std::uint8_t {
    Plain,        ///< The total so far.
    Extreme,      ///< A float, and whether a merge met zeros of both signs, of which the first must win.
    Compensated,  ///< The sum of blocks and its rounding error, in double.
    Search,       ///< The best value, its position, and for quick steps on floats a sum that shows any NaN.
    Labelled,     ///< The best value and its label.
  };

  [[nodiscard]] bool watches_for_nan() const { return form_ == Form::Search && states_.size() > 2; }
  /// Whether `b` beats `a` as a value: a NaN beats everything but a NaN.
  [[nodiscard]] ValueId beats(Body& body, ValueId b, ValueId a) const;
  [[nodiscard]] Values best_of(Body& body, const Values& a, const Values& b) const;
  [[nodiscard]] ValueId position(Body& body) const;

  Reduced reduced_;
  Output output_;
  DType dtype_;
  Form form_ = Form::Plain;
  std::vector<State> states_;
  int logical_lanes_ = 1;
  bool allows_lanes_along_ = true;
};

/// The stage's argmin or argmax of the same values, if `output` is a min or a max. Its first state is that extreme.
[[nodiscard]] const Output* search_beside(const Stage& stage, const Output& output);

/// The bits of a scan's running value before its first step.
[[nodiscard]] std::uint64_t start_of_scan(graph::Reducer reducer, DType dtype);

}  // namespace weft::codegen
