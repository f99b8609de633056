#pragma once

// The lazy nodes of a loop. See kind::Loop.

#include <span>
#include <vector>

#include "graph/kinds.hpp"

namespace weft::loops {

using detail::Node;
using detail::NodeRef;
using graph::LoopRole;
using Nodes = std::vector<NodeRef>;

/// Where the steps lie in an array.
struct StepAxis {
  std::size_t axis = 0;
  bool is_flipped = false;

  [[nodiscard]] StepAxis reversed() const { return {axis, !is_flipped}; }
};

/// Of an Input or a Stack.
[[nodiscard]] StepAxis step_axis_of(const Node& part);

/// The same array, with the first step first on axis 0, and back.
[[nodiscard]] NodeRef steps_first(const NodeRef& array, StepAxis along);
[[nodiscard]] NodeRef steps_along(const NodeRef& array, StepAxis along);

/// Builds a loop: first its states and inputs, then its body, and then its results. Nothing may be empty.
class LoopBuilder {
 public:
  explicit LoopBuilder(std::int64_t count);

  [[nodiscard]] const NodeRef& steps() const { return steps_; }
  NodeRef add_state(const NodeRef& initial);
  [[nodiscard]] NodeRef input(const NodeRef& array, StepAxis along) const;
  /// `values` has the next value of each state, and then any others that are to be stacked.
  [[nodiscard]] NodeRef body(std::span<const NodeRef> values, bool has_condition = false) const;

 private:
  NodeRef steps_;
  Nodes states_;
};

[[nodiscard]] NodeRef last_of(const NodeRef& body, std::size_t state);
/// `value` is among the nodes under the body.
[[nodiscard]] NodeRef stack_of(const NodeRef& body, const NodeRef& value, StepAxis along = {});

/// Reads the inputs of a Body.
class BodyView {
 public:
  explicit BodyView(const Node& body)
      : body_(runtime::record_of(body)), loop_(runtime::attributes_of<kind::Loop>(body)) {}

  [[nodiscard]] const Node& steps() const { return *body_.inputs()[0]; }
  [[nodiscard]] std::int64_t count() const { return steps().layout->size; }
  [[nodiscard]] bool has_condition() const { return loop_.has_condition; }
  [[nodiscard]] int state_count() const { return loop_.number; }
  [[nodiscard]] const Node& state(int k) const { return *body_.inputs()[kind::Loop::state_input(k)]; }
  [[nodiscard]] const Node& initial(int k) const { return *runtime::record_of(state(k)).inputs()[1]; }
  [[nodiscard]] const Node& next(int k) const { return *body_.inputs()[kind::Loop::next_input(k)]; }
  /// As LoopBuilder::body takes them.
  [[nodiscard]] Nodes values() const;
  [[nodiscard]] double state_bytes() const;

 private:
  const runtime::NodeRecord& body_;
  kind::Loop loop_;
};

/// Whether it is a State or an Input of that loop.
[[nodiscard]] bool is_argument_of(const Node& node, const Node& steps);
/// Whether it is a Last or a Stack.
[[nodiscard]] bool is_result(const Node& node);

}  // namespace weft::loops
