// The gradient of a loop is a loop in reverse. Its states are the cotangents of the loop's, and the sums of what each
// step passes to a value from outside. It reads the states before each step, and the step's products, from stacks that
// the loop fills as it goes, and computes the rest of the step again.

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "frontend/gradient/differentiator.hpp"
#include "frontend/loops/batch.hpp"

namespace weft::autodiff {
namespace {

using graph::LoopRole;
using loops::Nodes;
using loops::StepAxis;
using runtime::has_role;

/// A value of a step is stacked or summed whole only if it has at most this many times the bytes of the states.
constexpr double most_growth = 8;

detail::Labels with_steps(const detail::Labels& labels) {
  detail::Labels all = static_cast<std::int64_t>(max_rank);  // No axis has this label.
  for (const std::int64_t label : labels) all.push_back(label);
  return all;
}

}  // namespace

class Differentiator::LoopRule final : public Exit {
 public:
  LoopRule(Differentiator& owner, TermId body, const std::vector<LoopSeed>& seeds)
      : owner_(owner),
        terms_(owner.terms_),
        states_(owner.states_),
        body_(body),
        steps_(terms_[body].inputs[0]),
        forward_(*terms_[body].node),
        seeds_(seeds),
        reverse_(forward_.count()) {
    find_inside();
    for (int k = 0; k < forward_.state_count(); ++k) {
      const TermId state = terms_[body].inputs[kind::Loop::state_input(k)];
      if (!states_[state].is_active) continue;
      carried_.push_back({state, terms_[body].inputs[kind::Loop::next_input(k)]});
      for (const LoopSeed& seed : seeds) {
        if (has_role(*terms_[seed.result].node, LoopRole::Last) && terms_[seed.result].inputs[1] == state)
          carried_.back().is_dense |= seed.is_dense;
      }
    }
  }

  void run() {
    // What the values from outside have so far does not belong to a step.
    std::map<TermId, State> saved;
    for (const TermId id : outside_) saved[id] = std::exchange(states_[id], {states_[id].inputs, true, false, {}, {}});
    Exit* const outer_exit = std::exchange(owner_.exit_, this);
    while (!step_back()) {
    }
    owner_.exit_ = outer_exit;
    for (auto& [id, state] : saved) states_[id] = std::move(state);
    pass_out();
  }

 private:
  /// The cotangent of a state. It is taken to be dense in every step until one shows otherwise.
  struct Carried {
    TermId state, next;
    bool is_dense = false;
  };
  /// What the reverse loop gives to a term.
  struct Passed {
    TermId term;
    bool is_dense;
  };
  /// The cotangent of a dot with one factor from outside. All steps then share one product for that factor.
  struct Product {
    const Term* dot;
    std::size_t factor;
    NodeRef cotangent;
    bool is_dense;
  };

  [[nodiscard]] bool is_inside(TermId id) const { return id >= steps_ && id < body_ && is_inside_[id - steps_]; }
  [[nodiscard]] bool is_own(TermId id, LoopRole role) const {
    return has_role(*terms_[id].node, role) && terms_[id].inputs[0] == steps_;
  }
  [[nodiscard]] bool is_small(const Node& node) const {
    return static_cast<double>(node.layout->size) * size_of(node.dtype) <= most_growth * forward_.state_bytes();
  }

  /// Whether it may have a value for each step of an inner loop. The terms of a loop lie between its Steps and its
  /// Body.
  [[nodiscard]] bool is_in_inner_loop(TermId id) const {
    return std::ranges::any_of(
        owner_.bodies_, [&](const auto& loop) { return steps_ < loop.first && loop.first < id && id < loop.second; });
  }

  /// An inner loop that reads anything of the step is inside with all its parts.
  void find_inside() {
    is_inside_.resize(static_cast<std::size_t>(body_ - steps_));
    is_inside_[0] = true;
    for (TermId id = steps_; id < body_; ++id) {
      const Term& term = terms_[id];
      if (std::ranges::none_of(term.inputs, [this](TermId input) { return is_inside(input); })) continue;
      is_inside_[id - steps_] = true;
      if (has_role(*term.node, LoopRole::Body) && !is_inside(term.inputs[0]))
        is_inside_[(id = term.inputs[0]) - steps_] = true;
    }
    for (TermId id = steps_; id <= body_; ++id) {
      if (id < body_ && !is_inside(id)) continue;
      for (const TermId input : terms_[id].inputs) {
        if (!is_inside(input) && states_[input].is_active) outside_.insert(input);
      }
    }
  }

  // Summing over the steps first, and over the broadcast axes once, leaves an elementwise step elementwise.
  bool takes(const BackwardStep& step, std::size_t input) override {
    const TermId target = step.term.inputs[input];
    if (is_inside(target) || !is_small(*step.term.node)) return false;
    if (!step.term.factor_axes.empty()) {
      products_.push_back({&step.term, input, step.cotangent, step.is_dense});
      return true;
    }
    const Shape& shape = shape_of(step.term.node);
    if (!step.term.op || shape == shape_of(step.input(input))) return false;
    auto& [node, sum] = spread_[{target, std::vector(shape.begin(), shape.end())}];
    node = step.term.node;
    sum.cotangent.add(elementwise_cotangent(step, input, shape));
    sum.is_dense |= step.is_dense;
    return true;
  }

  [[nodiscard]] NodeRef first_cotangent(const Carried& carried) const {
    const Node& state = *terms_[carried.state].node;
    Cotangent total;
    for (const LoopSeed& seed : seeds_) {
      if (has_role(*terms_[seed.result].node, LoopRole::Last) && terms_[seed.result].inputs[1] == carried.state)
        total.add(seed.is_dense && !carried.is_dense ? marked(seed.cotangent) : seed.cotangent);
    }
    return total.total(cotangent_dtype(state.dtype), state.layout->shape, !carried.is_dense);
  }

  void seed(TermId id, const NodeRef& cotangent, bool is_dense) {
    if (!states_[id].is_active) return;
    states_[id].cotangent.add(cotangent);
    states_[id].is_dense |= is_dense;
  }

  /// Builds the reverse loop's step, in terms of the loop's. Returns false if it must be built again.
  bool step_back() {
    reverse_ = loops::LoopBuilder(forward_.count());
    values_ = {};
    sums_ = stacks_ = {};
    products_ = {};
    for (const Carried& carried : carried_)
      seed(carried.next, reverse_.add_state(first_cotangent(carried)), carried.is_dense);
    for (const auto& [result, cotangent, is_dense] : seeds_) {
      const Node& node = *terms_[result].node;
      if (has_role(node, LoopRole::Stack))
        seed(terms_[result].inputs[1], reverse_.input(cotangent, loops::step_axis_of(node).reversed()), is_dense);
    }
    for (TermId id = body_ - 1; id > steps_; --id) {
      if (is_inside(id) && !is_own(id, LoopRole::State) && !is_own(id, LoopRole::Input)) owner_.step_back(id);
    }

    bool holds = true;
    for (Carried& carried : carried_) {
      bool is_dense = false;
      const NodeRef total = states_[carried.state].take(*terms_[carried.state].node, true, is_dense);
      values_.push_back(is_dense && !carried.is_dense ? marked(total) : total);
      if (!is_dense && std::exchange(carried.is_dense, false)) holds = false;
    }
    for (const TermId id : outside_) add_sum(id, *terms_[id].node, states_[id]);
    for (auto& [key, spread] : std::exchange(spread_, {})) add_sum(key.first, *spread.first, spread.second);
    for (TermId id = steps_; id < body_; ++id) {
      if (!is_own(id, LoopRole::Input) || states_[id].cotangent.is_zero()) continue;
      values_.push_back(states_[id].take(*terms_[id].node, true, stacks_.emplace_back(Passed{id, false}).is_dense));
    }
    for (const Product& product : products_) values_.push_back(product.cotangent);
    return holds;
  }

  /// Adds a state of the reverse loop, in the shape of `like`, for what each step passes to a term.
  void add_sum(TermId target, const Node& like, State& passed) {
    if (passed.cotangent.is_zero()) return;
    const NodeRef sum = reverse_.add_state(zeros(cotangent_dtype(terms_[target].node->dtype), like.layout->shape));
    passed.cotangent.add(sum);
    values_.push_back(passed.take(*sum, true, sums_.emplace_back(Passed{target, false}).is_dense));
  }

  /// The values in all steps, first step first, of what the reverse loop does not compute again.
  [[nodiscard]] loops::Replacements stacks_of_forward() const {
    loops::Replacements stacks;
    for (TermId id = steps_; id < body_; ++id) {
      const Term& term = terms_[id];
      const bool is_kept_dot =
          is_inside(id) && !term.factor_axes.empty() && is_small(*term.node) && !is_in_inner_loop(id);
      if (is_kept_dot || is_own(id, LoopRole::State))
        stacks[term.node.get()] = loops::stack_of(terms_[body_].node, term.node);
      if (is_own(id, LoopRole::Input))
        stacks[term.node.get()] = loops::steps_first(terms_[term.inputs[1]].node, loops::step_axis_of(*term.node));
    }
    return stacks;
  }

  void pass_out() {
    const loops::Replacements stacks = stacks_of_forward();
    loops::Replacements slices;
    for (const auto& [node, stack] : stacks) {
      slices[node] = has_role(*node, LoopRole::Input)
                         ? reverse_.input(NodeRef::share(runtime::record_of(*node).inputs()[1]),
                                          loops::step_axis_of(*node).reversed())
                         : reverse_.input(stack, StepAxis().reversed());
    }
    const Nodes values = loops::substituted(values_, std::move(slices), &forward_.steps());
    const NodeRef body = reverse_.body(values);
    std::size_t next = 0;
    for (const Carried& carried : carried_)
      seed(terms_[carried.state].inputs[1], loops::last_of(body, next++), carried.is_dense);
    for (const auto& [term, is_dense] : sums_)
      seed(term, sum_to(loops::last_of(body, next++), shape_of(terms_[term].node)), is_dense);
    for (const auto& [input, is_dense] : stacks_) {
      seed(terms_[input].inputs[1],
           loops::stack_of(body, values[next++], loops::step_axis_of(*terms_[input].node).reversed()), is_dense);
    }
    for (const auto& [dot, factor, cotangent, is_dense] : products_) {
      const NodeRef other =
          loops::for_all_steps({&terms_[dot->inputs[1 - factor]].node, 1}, forward_.steps(), stacks)[0];
      const NodeRef all = loops::stack_of(body, values[next++], StepAxis().reversed());
      seed(dot->inputs[factor],
           factor_cotangent({all, with_steps(labels_of_dot(*dot->node))},
                            {other, with_steps(dot->factor_axes[1 - factor])}, dot->factor_axes[factor], is_dense),
           is_dense);
    }
  }

  Differentiator& owner_;
  const Terms& terms_;
  std::vector<State>& states_;
  TermId body_, steps_;
  loops::BodyView forward_;
  const std::vector<LoopSeed>& seeds_;
  std::vector<bool> is_inside_;  ///< For the terms from the Steps to the Body.
  std::set<TermId> outside_;     ///< The active terms that those inside read.
  std::vector<Carried> carried_;

  loops::LoopBuilder reverse_;
  /// For its body: those of `carried_`, `sums_`, `stacks_` and `products_`, in that order.
  Nodes values_;
  std::vector<Passed> sums_, stacks_;
  std::vector<Product> products_;
  /// By term, and by the shape to which it was broadcast: a node of that shape, and the sum.
  std::map<std::pair<TermId, std::vector<std::int64_t>>, std::pair<NodeRef, State>> spread_;
};

void Differentiator::pass_through_loop(TermId body, const std::vector<LoopSeed>& seeds) {
  if (loops::BodyView(*terms_[body].node).has_condition()) {
    throw Error(fmt::format(
        "{}: a gradient cannot pass through while_loop, whose number of steps is not known; use iterate with where, or "
        "detach its result",
        caller_));
  }
  LoopRule(*this, body, seeds).run();
}

}  // namespace weft::autodiff
