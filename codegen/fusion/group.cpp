#include "codegen/fusion/group.hpp"

#include <algorithm>
#include <utility>

namespace weft::codegen {
namespace {

using Range = std::pair<std::int64_t, std::int64_t>;  ///< Both ends included.

std::optional<Range> range_of(const Atom& atom, const Stage& stage) {
  if (atom.kind == Atom::Kind::Argument && atom.highest >= 0) return Range{atom.lowest, atom.highest};
  if (atom.kind != Atom::Kind::Variable) return std::nullopt;
  const auto axis = std::ranges::find(stage.axes, atom.id, &Loop::variable);
  const std::optional<std::int64_t> extent =
      axis != stage.axes.end() ? axis->extent.constant() : stage.reduced->constant_bound;
  return extent ? std::optional(Range{0, *extent - 1}) : std::nullopt;
}

std::optional<Range> range_of(const Index& index, const Stage& stage) {
  Range sum{0, 0};
  for (const Index::Term& term : index.terms()) {
    if (term.factors.size() > 1) return std::nullopt;
    const std::optional<Range> factor = term.factors.empty() ? Range{1, 1} : range_of(*term.factors[0], stage);
    if (!factor) return std::nullopt;
    sum.first += std::min(term.coefficient * factor->first, term.coefficient * factor->second);
    sum.second += std::max(term.coefficient * factor->first, term.coefficient * factor->second);
  }
  return sum;
}

}  // namespace

void Group::untile(int axis) {
  for (Member& member : members) {
    for (Tie& tie : member.ties) {
      if (tie.axis == axis) tie = {};
    }
  }
}

Group group_of(const Staging& staging, int stage) {
  Member root{stage, {}};
  for (int axis = 0; const Loop& loop : staging.stages[stage].axes) {
    root.ties.push_back({loop.extent == 1 || loop.is_ordered ? absent : axis});
    ++axis;
  }
  return {{std::move(root)}};
}

Tie footprint_of(const Index& index, const Stage& stage, const Member& member) {
  // The index follows the tied variable that moves it most. The others count with their whole ranges.
  std::size_t leader = 0;
  std::int64_t step = 0;
  for (std::size_t axis = 0; axis < stage.axes.size(); ++axis) {
    const std::optional<Index> stride = index.stride(stage.axes[axis].variable);
    if (member.ties[axis].axis == absent || !stride || stride->constant().value_or(0) <= step) continue;
    leader = axis;
    step = *stride->constant();
  }
  if (step == 0) return {};
  const std::optional<Range> rest = range_of(index.substitute(stage.axes[leader].variable, 0), stage);
  if (!rest || rest->first < 0) return {};
  const Tie& tie = member.ties[leader];
  return {tie.axis, step * tie.scale, step * tie.low + rest->first, step * (tie.high - 1) + rest->second + 1};
}

Tie unite(const Tie& a, const Tie& b) {
  if (a.axis == absent || a.axis != b.axis || a.scale != b.scale) return {};
  return {a.axis, a.scale, std::min(a.low, b.low), std::max(a.high, b.high)};
}

}  // namespace weft::codegen
