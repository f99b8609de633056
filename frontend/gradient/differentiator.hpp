#pragma once

// The state of `differentiate`, which differentiator.cpp and loop_rule.cpp share.

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "frontend/gradient/backward_step.hpp"
#include "frontend/gradient/differentiate.hpp"

namespace weft::autodiff {

class Differentiator {
 public:
  Differentiator(std::string_view caller, const Seed& seed, std::span<const NodeRef> inputs, std::vector<bool> goes_on);

  std::vector<NodeRef> run() &&;

 private:
  class LoopRule;

  /// A slice along one axis.
  struct Strip {
    std::size_t axis;
    std::int64_t begin, end;

    friend auto operator<=>(const Strip&, const Strip&) = default;
  };

  struct State {
    std::vector<std::size_t> inputs;  ///< Those that the term is, or is a window on.
    bool is_active = false;           ///< Whether it depends on any.
    bool is_dense = false;
    Cotangent cotangent;
    std::vector<Strip> dense_strips;  ///< If they cover it, it is dense too.

    /// The total, which it then forgets. It sets `was_dense` first.
    NodeRef take(const Node& node, bool keeps_marks, bool& was_dense);
  };

  /// The cotangent of a Last or a Stack, which waits for those of its loop's other results.
  struct LoopSeed {
    TermId result;
    NodeRef cotangent;
    bool is_dense;
  };

  /// Lets the loop whose step is being differentiated take what passes from a term to a value outside it.
  class Exit {
   public:
    virtual bool takes(const BackwardStep& step, std::size_t input) = 0;

   protected:
    ~Exit() = default;
  };

  [[nodiscard]] bool wants(const Term& term, std::size_t input) const {
    return states_[term.inputs[input]].is_active && term.passes_to(input);
  }
  void find_dependence();
  void find_dependence(TermId id);
  /// Passes on what the term has, if anything.
  void step_back(TermId id);
  void visit(TermId id);
  void add_to_input(const BackwardStep& step, std::size_t i);
  void pass_to_pieces(const BackwardStep& step);
  void pass_to_extremes(const BackwardStep& step, TermId id);
  void pass_through_loop(TermId body, const std::vector<LoopSeed>& seeds);

  std::string_view caller_;
  const Seed& seed_;
  std::span<const NodeRef> inputs_;
  std::vector<bool> goes_on_;
  Terms terms_;
  TermId root_;
  std::vector<State> states_;                           ///< By term.
  std::vector<Cotangent> totals_;                       ///< By input.
  std::map<TermId, TermId> bodies_;                     ///< By their Steps. Those of the loops around have none.
  std::map<TermId, std::vector<LoopSeed>> loop_seeds_;  ///< By Body.
  Exit* exit_ = nullptr;
};

/// Of an input of an elementwise term, summed down to `shape`.
[[nodiscard]] NodeRef elementwise_cotangent(const BackwardStep& step, std::size_t input, const Shape& shape);

}  // namespace weft::autodiff
