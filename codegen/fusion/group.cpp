#include "codegen/fusion/group.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace weft::codegen {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Both ends included. By default, nothing is known.
struct Range {
  double low = -infinity, high = infinity;

  void add(const Range& other, std::int64_t times) {
    if (times == 0) return;
    const auto factor = static_cast<double>(times);
    low += factor * (times > 0 ? other.low : other.high);
    high += factor * (times > 0 ? other.high : other.low);
  }
};

/// Bounds the distance of an index from the multiple of one variable that it follows. A clamp moves it only so far.
class Deviation {
 public:
  Deviation(const Stage& stage, const Loop& leader) : stage_(stage), leader_(leader) {}

  /// The range of `index - step * leader`.
  [[nodiscard]] Range of(const Index& index, std::int64_t step) const {
    Range sum{0, 0};
    Index fixed;  // The terms that are the same throughout the call.
    for (const Index::Term& term : index.terms()) {
      const auto is_symbol = [](const auto& factor) { return factor->kind == Atom::Kind::Symbol; };
      if (std::ranges::all_of(term.factors, is_symbol)) {
        fixed += Index::of(term);
        continue;
      }
      if (term.factors.size() > 1) return {};
      const std::int64_t own_step = step_of(Index::of({1, term.factors}));
      sum.add(of(*term.factors[0], own_step), term.coefficient);
      step -= term.coefficient * own_step;
    }
    // At each end of the leader's loop, the symbols may cancel.
    const std::optional<std::int64_t> first = fixed.constant();
    const std::optional<std::int64_t> last = (fixed - (leader_.extent - 1) * step).constant();
    const auto [low, high] = step > 0 ? std::pair(last, first) : std::pair(first, last);
    sum.add({low ? static_cast<double>(*low) : -infinity, high ? static_cast<double>(*high) : infinity}, 1);
    return sum;
  }

  [[nodiscard]] std::int64_t step_of(const Index& index) const {
    return index.usual_stride(leader_.variable).value_or(0).constant().value_or(0);
  }

 private:
  [[nodiscard]] Range of(const Atom& atom, std::int64_t step) const {
    if (atom.kind == Atom::Kind::Argument && atom.highest >= 0)
      return {static_cast<double>(atom.lowest), static_cast<double>(atom.highest)};
    if (atom.kind == Atom::Kind::Variable) return of(atom.id);
    if (atom.kind != Atom::Kind::Min && atom.kind != Atom::Kind::Max) return {};
    const Range a = of(atom.a, step);
    const Range b = of(atom.b, step);
    return atom.kind == Atom::Kind::Min ? Range{std::min(a.low, b.low), std::min(a.high, b.high)}
                                        : Range{std::max(a.low, b.low), std::max(a.high, b.high)};
  }

  [[nodiscard]] Range of(Variable variable) const {
    if (variable == leader_.variable) return {0, 0};
    const auto axis = std::ranges::find(stage_.axes, variable, &Loop::variable);
    const std::optional<std::int64_t> extent = axis != stage_.axes.end() ? axis->extent.constant()
                                               : variable == stage_.reduced->loop.variable
                                                   ? stage_.reduced->constant_bound
                                                   : stage_.reduced->inner->extent.constant();
    return {0, extent ? static_cast<double>(*extent - 1) : infinity};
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
  constexpr double exact_up_to = 0x1p40;
  const Range rest = Deviation(stage, stage.axes[leader]).of(index, step);
  if (rest.low < -exact_up_to || rest.high > exact_up_to) return {};
  const AxisFootprint& on_axis = member.footprints[leader];
  return {on_axis.axis, step * on_axis.scale, step * on_axis.low + static_cast<std::int64_t>(rest.low),
          step * (on_axis.high - 1) + static_cast<std::int64_t>(rest.high) + 1};
}

AxisFootprint unite(const AxisFootprint& a, const AxisFootprint& b) {
  if (a.axis == absent || a.axis != b.axis || a.scale != b.scale) return {};
  return {a.axis, a.scale, std::min(a.low, b.low), std::max(a.high, b.high)};
}

}  // namespace weft::codegen
