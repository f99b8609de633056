#include "codegen/schedule/peel_borders.hpp"

#include <algorithm>
#include <utility>

#include "codegen/ir/strides.hpp"

namespace weft::codegen {
namespace {

/// The ends take one element at a time. A long row can afford thicker ones.
constexpr double thin_border = 8, thickest_border = 32;
constexpr double shortest_row = 64;
/// With this many elements within each step of a row, the vectors walk those, and the clamps are outside their loop.
constexpr double most_channels = 16;

/// Simplifies indices for the middle of a loop, and gathers the conditions under which that is right.
class Middle {
 public:
  Middle(const Stage& stage, const Loop& loop) : variable_(loop.variable), others_(stage.axes) {
    if (stage.reduced) others_.push_back({stage.reduced->loop.variable, stage.reduced->longest});
  }

  /// The variable must be at least each of the first, and below each of the second.
  std::vector<Index> begins, ends;

  Index straighten(const Index& index) {
    if (index.stride(variable_) || index.is_gathered()) return index;
    Index sum;
    for (const Index::Term& term : index.terms()) {
      Index product = term.coefficient;
      for (const std::shared_ptr<const Atom>& factor : term.factors) product *= straighten(factor);
      sum += product;
    }
    return sum;
  }

  /// For an index that rises through zero along the loop: whether it is negative in the middle.
  std::optional<bool> is_negative(const Index& index) {
    if (index.stride(variable_) != Index(1)) return std::nullopt;
    const Index turn = Index::variable(variable_) - index;
    const bool is_at_end = turn.estimate() > thickest_border;
    return add_turn(turn, is_at_end) ? std::optional(is_at_end) : std::nullopt;
  }

  Body straighten(const Body& body, std::vector<ValueId>& renamed) {
    Body plain;
    for (const Value& original : body) {
      Value value = with_operands_renamed(original, renamed);
      value.access.offset = straighten(value.access.offset);
      renamed.push_back(add_simplified(plain, value));
    }
    return plain;
  }

 private:
  Index straighten(const std::shared_ptr<const Atom>& atom) {
    if (atom->kind != Atom::Kind::Min && atom->kind != Atom::Kind::Max) return Index::of({1, {atom}});
    const bool is_first_moving = atom->a.depends_on(variable_);
    Index moving = straighten(is_first_moving ? atom->a : atom->b);
    const Index& limit = is_first_moving ? atom->b : atom->a;
    if (moving.stride(variable_) != Index(1) || limit.depends_on(variable_)) return Index::of({1, {atom}});
    const Index turn = limit - moving + Index::variable(variable_);
    const bool is_at_end = atom->kind == Atom::Kind::Min;
    return add_turn(turn + (is_at_end ? 1 : 0), is_at_end) ? moving : Index::of({1, {atom}});
  }

  /// A turn may move with the stage's other loops, as with a window. The middle keeps clear of all its places.
  bool add_turn(Index turn, bool is_at_end) {
    for (const Loop& other : others_) {
      const std::optional<Index> stride = turn.stride(other.variable);
      const std::optional<std::int64_t> step = stride ? stride->constant() : std::nullopt;
      if (!step) return false;
      turn = turn.substitute(other.variable, (*step < 0) == is_at_end ? other.extent - 1 : 0);
    }
    (is_at_end ? ends : begins).push_back(turn);
    return true;
  }

  ValueId add_simplified(Body& body, const Value& value) {
    if (value.kind == Value::Kind::IsBelow) {
      if (const std::optional<bool> known = is_negative(value.access.offset)) return body.constant(DType::Bool, *known);
    }
    const bool is_chosen = value.kind == Value::Kind::Apply && value.op == Op::Where &&
                           body[value.operands[0]].kind == Value::Kind::Constant;
    return is_chosen ? value.operands[body[value.operands[0]].bits != 0 ? 1 : 2] : body.add(value);
  }

  Variable variable_;
  std::vector<Loop> others_;
};

/// Leaves out the turns that another is a constant distance beyond, in that direction.
std::vector<Index> outermost(const std::vector<Index>& turns, int direction) {
  std::vector<Index> kept;
  for (const Index& turn : turns) {
    const auto rival =
        std::ranges::find_if(kept, [&](const Index& other) { return (turn - other).constant().has_value(); });
    if (rival == kept.end()) {
      kept.push_back(turn);
    } else if (((turn - *rival) * direction).constant() > 0) {
      *rival = turn;
    }
  }
  return kept;
}

bool is_thin(const Index& width, const Loop& axis) {
  // The bound is usually that of both sides together.
  const double widest = std::clamp(axis.extent.estimate() / 8, 2 * thin_border, 2 * thickest_border);
  return static_cast<double>(width.upper_bound().value_or(INT64_MAX)) <= widest;
}

bool is_shift(const Index& turn) {
  bool has_unbounded_start = false;
  turn.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    has_unbounded_start = has_unbounded_start || (atom->kind == Atom::Kind::Argument && atom->highest < 0);
  });
  return has_unbounded_start;
}

/// The stage over `extent` elements of an axis, from `first` on.
Stage part_of(Stage stage, std::size_t axis, const Index& first, const Index& extent) {
  const Variable variable = stage.axes[axis].variable;
  substitute(stage, variable, Index::variable(variable) + first);
  stage.axes[axis] = make_loop(variable, extent);
  return stage;
}

}  // namespace

std::vector<bool> find_thin_borders(const Stage& stage) {
  std::vector<bool> are_thin;
  for (const Loop& axis : stage.axes) {
    Middle middle(stage, axis);
    std::vector<ValueId> renamed;
    middle.straighten(stage.body, renamed);
    are_thin.push_back(
        std::ranges::all_of(middle.begins, [&](const Index& begin) { return is_thin(begin, axis); }) &&
        std::ranges::all_of(middle.ends, [&](const Index& end) { return is_thin(axis.extent - end, axis); }));
  }
  return are_thin;
}

std::optional<Peeled> peel_borders(const Stage& stage, Staging& staging) {
  if (stage.thin_borders.empty() || is_dot(stage) || std::ranges::any_of(stage.axes, &Loop::is_ordered))
    return std::nullopt;
  std::vector<std::size_t> order = order_by_stride(stage.axes, accesses_of(stage), staging.arrays);
  double channels = 1;
  for (; order.size() > 1 && channels * typical_length(stage.axes[order.back()]) < most_channels; order.pop_back())
    channels *= typical_length(stage.axes[order.back()]);
  const Loop& row = stage.axes[order.back()];
  if (channels * typical_length(row) < shortest_row ||
      (stage.reduced && stage.reduced->loop.extent.depends_on(row.variable)))
    return std::nullopt;
  Middle middle(stage, row);
  std::vector<ValueId> renamed;
  Body body = middle.straighten(stage.body, renamed);
  if (middle.begins.empty() && middle.ends.empty()) return std::nullopt;
  // With channels, a row that is not peeled takes one element at a time too, so any border will do. A roll's is
  // usually thin, but that is not known.
  const bool may_be_thick = !stage.thin_borders[order.back()] && channels == 1;
  if (may_be_thick && std::ranges::none_of(middle.begins, is_shift)) return std::nullopt;
  Stage plain = stage;
  replace_body(plain, std::move(body), renamed);
  drop_unused_values(plain);

  Index begin = 0;
  Index end = row.extent;
  for (const Index& turn : outermost(middle.begins, 1)) begin = max(begin, turn);
  for (const Index& turn : outermost(middle.ends, -1)) end = min(end, turn);
  begin = min(begin, row.extent);
  end = max(end, begin);
  const Loop sides = make_loop(staging.new_variable(), 2);
  const Index side = Index::variable(sides.variable);
  Peeled peeled{sides, part_of(stage, order.back(), side * end, begin + side * (row.extent - end - begin)),
                part_of(std::move(plain), order.back(), begin, end - begin)};
  peeled.ends.name += "/ends";
  if (may_be_thick)
    peeled.ends.axes[order.back()].expected_length = std::min(typical_length(row) / 2, shortest_row / 4);
  return peeled;
}

}  // namespace weft::codegen
