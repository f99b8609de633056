#include <algorithm>
#include <bit>
#include <utility>

#include "codegen/ir/loops.hpp"
#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

using runtime::check;

/// The variables in scope at one place in a nest.
class Scope {
 public:
  explicit Scope(const LoopPlan& plan) : plan_(&plan) {}

  [[nodiscard]] Scope inside(const std::vector<Loop>& loops) const {
    Scope inner = *this;
    for (const Loop& loop : loops) {
      inner.verify(loop.extent);
      check(!inner.has(loop.variable), "a loop hides another's variable");
      inner.variables_.push_back(loop.variable);
    }
    return inner;
  }

  void verify(const Block& block) const {
    const Scope inner = inside(block.loops);
    for (const Statement& statement : block.statements)
      std::visit([&](const auto& known) { inner.verify(known); }, statement);
  }

  void verify(const Transpose& transpose) const {
    verify(transpose.to, dtype_at(transpose.from));
    for (const Index& index : {transpose.from_stride, transpose.to_stride, transpose.rows, transpose.columns})
      verify(index);
  }

  void verify(const SharedProduct& product) const {
    const auto& [rows, columns] = product.sides;
    for (const SharedProduct::Side& side : product.sides) inside({product.slabs}).verify(side.copy);
    inside({rows.loop, columns.loop}).verify(product.result, plan_->arrays[rows.factor].dtype);
  }

  void verify(const Collective& collective) const {
    const Scope inner = inside(parts_of(collective).loops);
    inner.verify(collective.body);
    static_cast<void>(inner.dtype_at(collective.result));
  }

  void verify(const Sweep& sweep) const {
    check(std::has_single_bit(static_cast<unsigned>(sweep.lanes)) && sweep.unroll > 0, "a sweep has odd vectors");
    const Scope inner = inside(sweep.loops);
    check(sweep.lanes == 1 || sweep.has_lanes_along_fold() || !sweep.loops.empty(), "a sweep has lanes and no loop");
    if (sweep.fold) {
      inner.inside({sweep.fold->loop}).verify(sweep.body);
      inner.verify(sweep.fold->finish);
      verify(sweep.fold->merge);
      check(plan_->is_for_gpu ? sweep.unroll % std::max(sweep.fold->vectors, 1) == 0
                              : sweep.fold->vectors % sweep.unroll == 0 || sweep.unroll % sweep.fold->vectors == 0,
            "a fold's vectors do not rotate evenly");
      for (const Fold::State& state : sweep.fold->states) {
        check(sweep.body[state.next].dtype == state.dtype && sweep.body[state.exact_next].dtype == state.dtype,
              "a fold changes a state's dtype");
      }
    } else {
      inner.verify(sweep.body);
    }
    verify(sweep.stores, sweep.fold ? sweep.fold->finish : sweep.body, inner);
    if (sweep.fold) verify(sweep.fold->stores, sweep.body, inner.inside({sweep.fold->loop}));
  }

 private:
  [[nodiscard]] bool has(Variable variable) const { return std::ranges::count(variables_, variable) > 0; }

  void verify(const Index& index) const {
    for (const Variable variable : index.variables()) check(has(variable), "an index uses a variable outside its loop");
  }

  [[nodiscard]] DType dtype_at(const Access& access) const {
    check(access.array >= 0 && std::cmp_less(access.array, plan_->arrays.size()), "an access has no array");
    verify(access.offset);
    return plan_->arrays[access.array].dtype;
  }

  void verify(const Access& access, DType dtype) const {
    check(dtype_at(access) == dtype, "an access has the wrong dtype");
  }

  void verify(const std::vector<Store>& stores, const Body& body, const Scope& scope) const {
    for (const Store& store : stores) {
      scope.verify(store.access, body[store.value].dtype);
      static_cast<void>(body.subscripts_in(store.access.offset));  // Throws if one is missing.
      check(plan_->arrays[store.access.array].home != Array::Home::Operand, "a store goes to an operand");
    }
  }

  void verify(const Body& body) const {
    for (ValueId id = 0; id < body.size(); ++id) {
      const Value& value = body[id];
      if (value.kind == Value::Kind::Load) verify(value.access, value.dtype);
      if (value.has_index()) verify(value.access.offset);
      for (const ValueId input : body.inputs_of(id)) check(input < id, "a value comes before its operand");
    }
  }

  const LoopPlan* plan_;
  std::vector<Variable> variables_;
};

}  // namespace

void verify(const LoopPlan& plan) {
  for (const Nest& nest : plan.nests) {
    Scope tile = Scope(plan).inside(nest.tiles);
    if (nest.rounds) tile = tile.inside({*nest.rounds});
    for (const Block& block : nest.blocks) tile.verify(block);
  }
}

}  // namespace weft::codegen
