#pragma once

// A stage is a value that is computed by loops of its own: a result, a reduction, or something that would be costly to
// compute again at each place that reads it. Everything else is inlined into the stages that read it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "codegen/ir/loops.hpp"

namespace weft::codegen {

struct Output {
  Access access;
  ValueId value;
  graph::Reducer reducer = graph::Reducer::Sum;  ///< In a stage that reduces.
  /// The other factor of a dot, or what argmin or argmax returns, if not the position. In a scatter on a GPU,
  /// whether to store.
  ValueId second = absent;
  int result = absent;                    ///< The graph's result that this is, if any.
  std::optional<graph::Update> update{};  ///< In a scatter.
  Atomic atomic = Atomic::None;
  ValueId query = absent, key = absent;  ///< Of attention.
  ValueId needed = absent;               ///< Of a dot: a bool without which the element is never used.
  bool is_last = false;                  ///< Of a recurrence: a state after the last step, not a value of each.
  graph::NodeId node = absent;
};

/// States that pass from each step of a stage to the next. The steps are its ordered axis, or its reduced loop if it
/// stores only last states.
struct Recurrence {
  struct State {
    ValueId start, next;
  };

  std::vector<State> states{};
  bool has_condition = false;  ///< As in Fold.
};

/// The loop along a reduced axis.
struct Reduced {
  Loop loop;
  Index longest;  ///< A bound on the loop's extent that depends on no variable.
  /// The same as a constant, if there is one.
  std::optional<std::int64_t> constant_bound;
  Index origin;  ///< The position of its first element on the whole axis.
  graph::ReducePart part;
  graph::DotMethod method = graph::DotMethod::Chains;
  bool is_large = false;        ///< As in graph::Node.
  Index whole{};                ///< Of Blocks: the length of all together.
  std::optional<Loop> inner{};  ///< Of attention: that of the dot of a query and a key.
};

struct Stage {
  std::vector<Loop> axes;  ///< One for each axis of the outputs.
  std::optional<Reduced> reduced{};
  Body body{};
  std::vector<Output> outputs{};

  /// Values that a reducing stage stores for each element that it takes in, because later stages need them too.
  std::vector<Output> kept{};
  /// The node, if it could be computed in its readers instead.
  graph::NodeId optional_node = absent;
  /// Whether, if it cannot be kept in scratch, storing it whole would be better than that.
  bool is_worth_storing = false;
  /// Writes a target, and no other stage does.
  bool fills_target = false;
  /// Copies a result to a target that overlaps its operands, after everything else.
  bool is_final_copy = false;
  /// Its outputs are stored whole, because other stages write them too, they are scanned in place, or a routine reads
  /// them. So it can share its nest only with its inputs.
  bool is_stored_whole = false;
  /// Its output is the running sum or product of the value, along the axis that is ordered.
  bool is_scan = false;
  std::optional<Recurrence> recurrence{};
  /// Its nest has enough work to repay code that takes longer to compile.
  bool is_long_running = false;
  /// By axis, until its loops are merged. See schedule/peel_borders.hpp.
  std::vector<bool> thin_borders{};
  /// Its bools only go into one `any` or `all`, which one of them can settle. This is that one's value.
  std::optional<bool> settling_value{};
  /// In place of loops. The axes count its rows, and the body and the output only name its arrays.
  std::optional<RoutineCall> call{};
  /// A few bits that stand for the arrays that the stage reads. Stages that share a bit probably share an array.
  std::uint64_t sources = 0;
  /// What its choices are called: "%7" after its node, and "%7/1" for that node's next stage.
  std::string name{};
};

struct Staging {
  Variable new_variable() { return variable_count++; }
  ArrayId add(Array array);

  std::vector<Array> arrays;
  std::vector<Stage> stages;  ///< Each after those that it reads.
  int variable_count = 0;
  bool is_a_step = false;  ///< Of a loop.
};

/// The access to `position` in an array, by its strides.
[[nodiscard]] Access access_to(const std::vector<Array>& arrays, ArrayId array, std::vector<Index> position);

[[nodiscard]] bool loads(const Stage& stage, ArrayId array);

/// The first of them that writes an array, or null.
[[nodiscard]] const Output* output_to(const std::vector<Output>& outputs, ArrayId array);

/// The stage's loads, and then its outputs.
[[nodiscard]] std::vector<Access> accesses_of(const Stage& stage);

/// Applies `change` to every access of the stage.
void change_accesses(Stage& stage, const std::function<void(Access&)>& change);
/// `renamed` has the id in the new body of each value in the old.
void replace_body(Stage& stage, Body body, const std::vector<ValueId>& renamed);
/// Keeps only what its outputs need. Not for attention.
void drop_unused_values(Stage& stage);
/// Puts each subscript before the values that use its position, and drops the positions that nothing uses.
void order_subscripts(Stage& stage);
void substitute(Stage& stage, Variable variable, const Index& replacement);

/// The widest dtype that the stage computes in, in bytes.
[[nodiscard]] int widest_element(const Stage& stage);
/// The same among the values that differ between lanes along a variable.
[[nodiscard]] int widest_element(const Stage& stage, Variable lanes);

/// The loop over the steps of a recurrence.
[[nodiscard]] const Loop& steps_of(const Stage& stage);

[[nodiscard]] inline bool is_dot(const Stage& stage) { return stage.outputs[0].reducer == graph::Reducer::Dot; }

/// The work of one element of the outputs, in simple operations on four bytes.
[[nodiscard]] Index work_per_output(const Stage& stage);

/// Adds what the stage must compute, if no value is computed twice. See Nest.
void count_operations(const Stage& stage, Index& flops, Index& operations);

}  // namespace weft::codegen
