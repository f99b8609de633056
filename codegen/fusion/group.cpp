#include "codegen/fusion/group.hpp"

#include <algorithm>
#include <utility>

namespace weft::codegen {
namespace {

using Range = std::pair<std::int64_t, std::int64_t>;  ///< Both ends included.

/// Bounds the distance of an index from the multiple of one variable that it follows. A clamp moves it only so far.
class Deviation {
 public:
  Deviation(const Stage& stage, const Loop& leader) : stage_(stage), leader_(leader) {}

  /// The range of `index - step * leader`.
  [[nodiscard]] std::optional<Range> of(const Index& index, std::int64_t step) const {
    Range sum{0, 0};
    for (const Index::Term& term : index.terms()) {
      if (term.factors.size() > 1) return std::nullopt;
      const std::int64_t own_step = term.factors.empty() ? 0 : step_of(Index::of({1, term.factors}));
      const std::optional<Range> factor = term.factors.empty() ? Range{1, 1} : of(*term.factors[0], own_step);
      if (!factor) return std::nullopt;
      add(sum, *factor, term.coefficient);
      step -= term.coefficient * own_step;
    }
    if (step == 0) return sum;
    const std::optional<std::int64_t> extent = leader_.extent.constant();
    if (extent) add(sum, {0, *extent - 1}, -step);
    return extent ? std::optional(sum) : std::nullopt;
  }

  [[nodiscard]] std::int64_t step_of(const Index& index) const {
    return index.usual_stride(leader_.variable).value_or(0).constant().value_or(0);
  }

 private:
  static void add(Range& sum, const Range& range, std::int64_t times) {
    sum.first += std::min(times * range.first, times * range.second);
    sum.second += std::max(times * range.first, times * range.second);
  }

  [[nodiscard]] std::optional<Range> of(const Atom& atom, std::int64_t step) const {
    if (atom.kind == Atom::Kind::Argument && atom.highest >= 0) return Range{atom.lowest, atom.highest};
    if (atom.kind == Atom::Kind::Variable) return of(atom.id);
    if (atom.kind != Atom::Kind::Min && atom.kind != Atom::Kind::Max) return std::nullopt;
    const std::optional<Range> a = of(atom.a, step);
    const std::optional<Range> b = of(atom.b, step);
    if (!a || !b) return std::nullopt;
    return atom.kind == Atom::Kind::Min ? Range{std::min(a->first, b->first), std::min(a->second, b->second)}
                                        : Range{std::max(a->first, b->first), std::max(a->second, b->second)};
  }

  [[nodiscard]] std::optional<Range> of(Variable variable) const {
    if (variable == leader_.variable) return Range{0, 0};
    const auto axis = std::ranges::find(stage_.axes, variable, &Loop::variable);
    const std::optional<std::int64_t> extent = axis != stage_.axes.end() ? axis->extent.constant()
                                               : variable == stage_.reduced->loop.variable
                                                   ? stage_.reduced->constant_bound
                                                   : stage_.reduced->inner->extent.constant();
    return extent ? std::optional(Range{0, *extent - 1}) : std::nullopt;
  }

  const Stage& stage_;
  const Loop& leader_;
};

}  // namespace

void Group::untile(int axis) {
  for (Member& member : members) {
    for (AxisFootprint& on_axis : member.footprints) {
      if (on_axis.axis == axis) on_axis = {};
    }
  }
}

Group group_of(const Staging& staging, int stage) {
  Member root{stage, {}};
  for (int axis = 0; const Loop& loop : staging.stages[stage].axes) {
    root.footprints.push_back({loop.extent == 1 || loop.is_ordered ? absent : axis});
    ++axis;
  }
  return {{std::move(root)}};
}

AxisFootprint footprint_of(const Index& index, const Stage& stage, const Member& member) {
  // The index follows the tied variable that moves it most. The others count with their whole ranges.
  std::size_t leader = 0;
  std::int64_t step = 0;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const std::int64_t stride = Deviation(stage, stage.axes[axis]).step_of(index);
    if (member.footprints[axis].axis == absent || stride <= step) continue;
    leader = axis;
    step = stride;
  }
  if (step == 0) return {};
  const std::optional<Range> rest = Deviation(stage, stage.axes[leader]).of(index, step);
  if (!rest) return {};
  const AxisFootprint& on_axis = member.footprints[leader];
  return {on_axis.axis, step * on_axis.scale, step * on_axis.low + rest->first,
          step * (on_axis.high - 1) + rest->second + 1};
}

AxisFootprint unite(const AxisFootprint& a, const AxisFootprint& b) {
  if (a.axis == absent || a.axis != b.axis || a.scale != b.scale) return {};
  return {a.axis, a.scale, std::min(a.low, b.low), std::max(a.high, b.high)};
}

}  // namespace weft::codegen
