#include "codegen/ir/loops.hpp"

#include <algorithm>

namespace weft::codegen {
namespace {

using Visit = std::function<void(const Access&)>;

/// Visits the accesses of a nest, the loads of each statement before its stores.
struct AccessWalker {
  void walk(const Body& body) const {
    for (const Value& value : body) {
      if (value.kind == Value::Kind::Load) load(value.access);
    }
  }

  void walk(const Sweep& sweep) const {
    walk(sweep.body);
    if (sweep.fold) {
      walk(sweep.fold->finish);
      if (sweep.fold->look_back) store(sweep.fold->look_back->board);
      for (const Store& each : sweep.fold->stores) store(each.access);
      if (sweep.fold->exchange != absent) store({sweep.fold->exchange});
    }
    for (const Store& each : sweep.stores) store(each.access);
  }

  void walk(const Transpose& transpose) const {
    load(transpose.from);
    store(transpose.to);
  }

  void walk(const SharedProduct& product) const {
    for (const SharedProduct::Side& side : product.sides) walk(side.copy);
    store(product.result);
  }

  void walk(const Collective& collective) const {
    walk(collective.body);
    for (const ArrayId helper : parts_of(collective).helpers) store({helper});
    store(collective.result);
  }

  void walk(const Block& block) const {
    for (const Statement& statement : block.statements)
      std::visit([this](const auto& known) { walk(known); }, statement);
  }

  void walk(const Nest& nest) const {
    for (const ArrayId guard : nest.guards) load({guard});
    for (const Block& block : nest.blocks) walk(block);
    if (!nest.call) return;
    for (const RoutineCall::Argument& argument : nest.call->arguments) {
      if (argument.array != absent) (argument.role.result != absent ? store : load)({argument.array});
    }
  }

  const Visit& load;
  const Visit& store;
};

}  // namespace

double typical_length(const Loop& loop) {
  if (loop.expected_length > 0) return loop.expected_length;
  return loop.lengths.empty() ? std::max(loop.extent.estimate(), 1.0)
                              : static_cast<double>(std::ranges::max(loop.lengths));
}

Loop pieces_of(Variable piece, const Index& extent, const Index& length) {
  Loop loop = make_loop(piece, ceil_divide(extent, length));
  loop.piece_length = length.constant().value_or(1);
  loop.covered = extent;
  return loop;
}

Loop piece_of(const Loop& whole, Variable piece, const Index& length) {
  Loop loop{whole.variable, min(length, whole.extent - length * Index::variable(piece))};
  const std::optional<std::int64_t> full = length.constant();
  if (!full || whole.lengths.empty()) return loop;
  for (const std::int64_t total : whole.lengths) {
    for (const std::int64_t part : {std::min(total, *full), total % *full}) {
      if (part > 0 && std::ranges::count(loop.lengths, part) == 0) loop.lengths.push_back(part);
    }
  }
  if (loop.lengths.size() == 1) loop.extent = loop.lengths[0];
  return loop;
}

Loop joined_loop(const Loop& outer, const Loop& inner) {
  Loop loop{inner.variable, outer.extent * inner.extent};
  for (const std::int64_t rows : outer.lengths) {
    for (const std::int64_t columns : inner.lengths) loop.lengths.push_back(rows * columns);
  }
  return loop;
}

Index iterations_of(std::span<const Loop> loops) {
  Index product = 1;
  for (const Loop& loop : loops) product *= loop.extent;
  return product;
}

Sweep* last_sweep_of(Block& block) {
  Block* const inner = std::get_if<Block>(&block.statements.back());
  return inner != nullptr ? last_sweep_of(*inner) : std::get_if<Sweep>(&block.statements.back());
}

void for_each_nest(const LoopPlan& plan, const std::function<void(const LoopPlan&, const Nest&)>& visit) {
  for (const Nest& nest : plan.nests) {
    visit(plan, nest);
    if (nest.repetition != nullptr) for_each_nest(nest.repetition->step, visit);
  }
}

void for_each_access(const Nest& nest, const Visit& visit) { AccessWalker{visit, visit}.walk(nest); }

std::set<ArrayId> arrays_written_by(const Nest& nest) {
  std::set<ArrayId> arrays;
  AccessWalker{[](const Access&) {}, [&](const Access& access) { arrays.insert(access.array); }}.walk(nest);
  return arrays;
}

std::set<ArrayId> arrays_of(const Nest& nest) {
  std::set<ArrayId> arrays;
  for_each_access(nest, [&](const Access& access) { arrays.insert(access.array); });
  return arrays;
}

}  // namespace weft::codegen
