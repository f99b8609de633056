#include "codegen/schedule/peel_borders.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace weft::codegen {
namespace {

constexpr double thickest_border = 8;
constexpr double shortest_row = 64;

/// Simplifies indices for the middle of a loop, and gathers the conditions under which that is right.
class Middle {
 public:
  explicit Middle(const Loop& loop) : variable_(loop.variable) {}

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
    (is_at_end ? ends : begins).push_back(turn);
    return is_at_end;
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
    if (atom->kind == Atom::Kind::Max) begins.push_back(turn);
    if (atom->kind == Atom::Kind::Min) ends.push_back(turn + 1);
    return moving;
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
};

/// Whether its only unknowns are slices' starts that are known to be small.
bool is_nearly_constant(const Index& index) {
  bool is_nearly = true;
  index.for_each_atom([&](const std::shared_ptr<const Atom>& atom) {
    is_nearly = is_nearly && atom->kind == Atom::Kind::Argument && atom->highest >= 0 &&
                static_cast<double>(atom->highest) <= thickest_border;
  });
  return is_nearly;
}

/// The sweep's innermost loop, over `extent` elements from `first`.
Sweep part_of(const Sweep& sweep, const Body& body, const std::vector<ValueId>& stored, const Index& first,
              const Index& extent) {
  const Variable variable = sweep.loops.back().variable;
  const auto shift = [&](Access& access) { substitute(access, variable, Index::variable(variable) + first); };
  Sweep part{{make_loop(variable, extent)}, {}, sweep.stores, {}, sweep.lanes, sweep.unroll};
  Body shifted;
  const std::vector<ValueId> moved = shifted.append(body, shift);
  for (std::size_t i = 0; i < stored.size(); ++i) {
    shift(part.stores[i].access);
    part.stores[i].value = part.body.take(shifted, moved[stored[i]]);
    part.body.take_subscripts(shifted, part.stores[i].access.offset);
  }
  return part;
}

}  // namespace

bool has_thin_borders(const Stage& stage) {
  return std::ranges::all_of(stage.axes, [&](const Loop& axis) {
    Middle middle(axis);
    std::vector<ValueId> renamed;
    middle.straighten(stage.body, renamed);
    const auto is_thin = [](const Index& width) {
      return is_nearly_constant(width) && width.estimate() <= thickest_border;
    };
    return std::ranges::all_of(middle.begins, is_thin) &&
           std::ranges::all_of(middle.ends, [&](const Index& end) { return is_thin(axis.extent - end); });
  });
}

std::optional<Block> peel_borders(const Sweep& sweep, Staging& staging) {
  if (sweep.lanes == 1 || std::ranges::any_of(sweep.loops, &Loop::is_ordered) ||
      typical_length(sweep.loops.back()) < shortest_row)
    return std::nullopt;
  const Loop& row = sweep.loops.back();
  Middle middle(row);
  std::vector<ValueId> renamed;
  const Body plain = middle.straighten(sweep.body, renamed);
  if (middle.begins.empty() && middle.ends.empty()) return std::nullopt;

  Index begin = 0;
  Index end = row.extent;
  for (const Index& turn : std::set(middle.begins.begin(), middle.begins.end())) begin = max(begin, turn);
  for (const Index& turn : std::set(middle.ends.begin(), middle.ends.end())) end = min(end, turn);
  begin = min(begin, row.extent);
  end = max(end, begin);

  std::vector<ValueId> stored(sweep.stores.size());
  std::ranges::transform(sweep.stores, stored.begin(), &Store::value);
  // Both ends share their code.
  const Loop sides = make_loop(staging.new_variable(), 2);
  const Index side = Index::variable(sides.variable);
  Sweep ends = part_of(sweep, sweep.body, stored, side * end, begin + side * (row.extent - end - begin));
  ends.loops.insert(ends.loops.begin(), sides);
  ends.lanes = ends.unroll = 1;
  for (ValueId& value : stored) value = renamed[value];
  return Block{{sweep.loops.begin(), sweep.loops.end() - 1},
               {std::move(ends), part_of(sweep, plain, stored, begin, end - begin)}};
}

}  // namespace weft::codegen
