#include "codegen/schedule/cut_runs.hpp"

#include <algorithm>
#include <utility>

#include "codegen/ir/quotients.hpp"
#include "codegen/schedule/schedule_stage.hpp"

namespace weft::codegen {
namespace {

constexpr double shortest_run = 4;

/// The quotient at whose steps a loop is best cut, or null.
std::shared_ptr<const Atom> quotient_to_cut_at(const Stage& stage, const Loop& loop, const runtime::Target& target) {
  const int lanes = target.vector_bytes() / widest_element(stage, loop.variable);
  std::shared_ptr<const Atom> found;
  const auto consider = [&](const Index& offset) {
    const std::shared_ptr<const Atom> quotient = quickest_quotient(offset, loop.variable);
    if (quotient == nullptr || quotient->b.estimate() < shortest_run ||
        walk_of(offset, loop).step > widest_shuffled_stride)
      return;
    const Index origin = quotient->a - Index::variable(loop.variable);
    const auto moves_runs = [&](const Loop& other) {
      return origin.depends_on(other.variable) || quotient->b.depends_on(other.variable);
    };
    if (std::ranges::none_of(stage.axes, moves_runs) && !origin.is_gathered() &&
        (found == nullptr || quotient->b.estimate() < found->b.estimate()))
      found = quotient;
  };
  for (const Value& value : stage.body) {
    const Index& offset = value.access.offset;
    if (value.kind == Value::Kind::Position ||
        (value.kind == Value::Kind::Load && period_for_spans(offset, loop.variable, lanes) == 0))
      consider(offset);
  }
  for (const Output& output : stage.outputs) consider(output.access.offset);
  return found;
}

/// Leaves the axis with one run, and returns the loop over them.
Loop cut_at(Stage& stage, Loop& axis, const Atom& quotient, Variable counter) {
  const Index& length = quotient.b;
  const Index position = Index::variable(axis.variable);
  const Index origin = quotient.a - position;
  const std::optional<Index> runs_before = exact_quotient(origin, length);
  const Index run = runs_before.value_or(origin / length) + Index::variable(counter);
  const Index skipped = runs_before ? 0 : max(origin - run * length, 0);
  const Index first = run * length + skipped - origin;
  change_accesses(stage, [&](Access& access) {
    access.offset = access.offset.rewritten(
        [&](const Atom& atom) -> std::optional<Index> {
          if (atom.kind == Atom::Kind::Variable && atom.id == axis.variable) return first + position;
          const bool is_alike = atom.kind == Atom::Kind::Divide && atom.a == quotient.a;
          const std::optional<Index> runs = is_alike ? exact_quotient(atom.b, length) : std::nullopt;
          return runs ? std::optional(run / *runs) : std::nullopt;
        },
        axis.variable);
  });
  Loop runs = make_loop(counter, ceil_divide(origin - (run - Index::variable(counter)) * length + axis.extent, length));
  runs.expected_length = std::ceil(typical_length(axis) / length.estimate());
  const auto holds_whole_runs = [&](std::int64_t extent) { return exact_quotient(extent, length).has_value(); };
  const bool are_whole = runs_before && (axis.lengths.empty() ? exact_quotient(axis.extent, length).has_value()
                                                              : std::ranges::all_of(axis.lengths, holds_whole_runs));
  const double expected = std::min(typical_length(axis), length.estimate());
  axis = make_loop(axis.variable, are_whole ? length : min(length - skipped, axis.extent - first));
  axis.expected_length = expected;
  return runs;
}

}  // namespace

Block schedule_in_runs(Stage stage, Staging& staging, const runtime::Target& target, Chooser& chooser) {
  Block block;
  for (Loop& axis : stage.axes) {
    if (const std::shared_ptr<const Atom> quotient = quotient_to_cut_at(stage, axis, target))
      block.loops.push_back(cut_at(stage, axis, *quotient, staging.new_variable()));
  }
  block.statements.emplace_back(schedule_stage(std::move(stage), staging, target, chooser));
  return block;
}

}  // namespace weft::codegen
