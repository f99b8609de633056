#include "codegen/finish/skip_unchanged.hpp"

#include <algorithm>
#include <string>

namespace weft::codegen {
namespace {

/// Whether the value is the element that the store replaces.
bool is_old_element(const Value& value, const Store& store, const LoopPlan& plan, const graph::Graph& graph) {
  if (value.kind != Value::Kind::Load || value.access.offset != store.access.offset) return false;
  const Array& read = plan.arrays[value.access.array];
  const Array& written = plan.arrays[store.access.array];
  const auto result = std::ranges::find(graph.results, written.slot, [](const auto& of) { return of.memory.address; });
  return read.home == Array::Home::Operand && written.home == Array::Home::Target && read.dtype == written.dtype &&
         result->memory.part == graph::Part::Whole && overlap_with(*result, read.slot) == graph::Overlap::Same;
}

/// The bool without which the sweep's one store changes nothing, or absent.
ValueId find_guard(Sweep& sweep, const LoopPlan& plan, const graph::Graph& graph) {
  const Store& store = sweep.stores[0];
  const Value stored = sweep.body[store.value];
  if (stored.kind != Value::Kind::Apply || stored.op != Op::Where) return absent;
  for (const int side : {2, 1}) {
    const ValueId kept = stored.operands[side];
    // A mask that is computed from the elements has read them already.
    if (!is_old_element(sweep.body[kept], store, plan, graph) || sweep.body.needed_by({stored.operands[0]})[kept])
      continue;
    return side == 2 ? stored.operands[0] : sweep.body.apply(Op::LogicalNot, stored.operands[0]);
  }
  return absent;
}

}  // namespace

void skip_unchanged(LoopPlan& plan, const graph::Graph& graph, const runtime::Target& target, Chooser& chooser) {
  for (Nest& nest : plan.nests) {
    auto* const sweep = nest.blocks.empty() ? nullptr : std::get_if<Sweep>(&nest.blocks.back().statements.back());
    if (sweep == nullptr || sweep->fold || sweep->stores.size() != 1 || sweep->stores[0].update) continue;
    Store& store = sweep->stores[0];
    const ValueId guard = find_guard(*sweep, plan, graph);
    if (guard == absent) continue;
    // Within the cache, a test that is often mispredicted costs more than the store.
    const bool pays = sweep->lanes > 1 &&
                      plan.arrays[store.access.array].bytes().estimate() > 2 * static_cast<double>(target.l2_bytes);
    if (!chooser.choose_whether("nest" + std::to_string(&nest - plan.nests.data() + 1) + ".skip_unchanged", pays))
      continue;
    store.guard = guard;
    if (pays && sweep->body.cost() <= 40) sweep->unroll = 4;  // So that one test covers more elements.
  }
}

}  // namespace weft::codegen
