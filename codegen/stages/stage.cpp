#include "codegen/stages/stage.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace weft::codegen {

void replace_body(Stage& stage, Body body, const std::vector<ValueId>& renamed) {
  stage.body = std::move(body);
  for (Output& kept : stage.kept) kept.value = renamed[kept.value];
  for (Recurrence::State& state :
       stage.recurrence ? std::span(stage.recurrence->states) : std::span<Recurrence::State>())
    state = {renamed[state.start], renamed[state.next]};
  for (Output& output : stage.outputs) {
    output.value = renamed[output.value];
    for (ValueId* const other : {&output.second, &output.query, &output.key, &output.needed}) {
      if (*other != absent) *other = renamed[*other];
    }
  }
}

void drop_unused_values(Stage& stage) {
  Body body;
  std::vector<ValueId> renamed(static_cast<std::size_t>(stage.body.size()), absent);
  for (const std::vector<Output>* outputs : {&stage.kept, &stage.outputs}) {
    for (const Output& output : *outputs) {
      body.take(stage.body, output.value, renamed);
      for (const ValueId other : {output.second, output.needed}) {
        if (other != absent) body.take(stage.body, other, renamed);
      }
      body.take_subscripts(stage.body, output.access.offset);
    }
  }
  replace_body(stage, std::move(body), renamed);
}

// Not inline, where g++ 12 would warn falsely about moving a long `reason`.
ArrayId Staging::add(Array array) {
  arrays.push_back(std::move(array));
  return static_cast<ArrayId>(arrays.size()) - 1;
}

Access access_to(const std::vector<Array>& arrays, ArrayId array, std::vector<Index> position) {
  Index offset;
  for (std::size_t axis = 0; axis < position.size(); ++axis) offset += position[axis] * arrays[array].strides[axis];
  return {array, std::move(offset), std::move(position)};
}

bool loads(const Stage& stage, ArrayId array) {
  return std::ranges::any_of(stage.body, [array](const Value& value) {
    return value.kind == Value::Kind::Load && value.access.array == array;
  });
}

const Output* output_to(const std::vector<Output>& outputs, ArrayId array) {
  const auto found = std::ranges::find(outputs, array, [](const Output& output) { return output.access.array; });
  return found != outputs.end() ? &*found : nullptr;
}

std::vector<Access> accesses_of(const Stage& stage) {
  std::vector<Access> accesses;
  for (const Access& read : stage.body.loads()) accesses.push_back(read);
  for (const Output& kept : stage.kept) accesses.push_back(kept.access);
  for (const Output& output : stage.outputs) accesses.push_back(output.access);
  return accesses;
}

void change_accesses(Stage& stage, const std::function<void(Access&)>& change) {
  Body body;
  const std::vector<ValueId> renamed = body.append(stage.body, change);
  replace_body(stage, std::move(body), renamed);
  for (Output& kept : stage.kept) change(kept.access);
  for (Output& output : stage.outputs) change(output.access);
}

void order_subscripts(Stage& stage) {
  Body body;
  std::vector<ValueId> renamed(static_cast<std::size_t>(stage.body.size()), absent);
  for (ValueId id = 0; id < stage.body.size(); ++id) {
    const auto is_stored = [id](const Output& output) {
      return output.value == id || output.second == id || output.query == id || output.key == id;
    };
    if (stage.body[id].kind != Value::Kind::Position || stage.recurrence ||
        std::ranges::any_of(stage.outputs, is_stored))
      body.take(stage.body, id, renamed);
  }
  replace_body(stage, std::move(body), renamed);
}

void substitute(Stage& stage, Variable variable, const Index& replacement) {
  change_accesses(stage, [&](Access& access) { substitute(access, variable, replacement); });
  if (!stage.reduced) return;
  stage.reduced->loop.extent = stage.reduced->loop.extent.substitute(variable, replacement);
  stage.reduced->origin = stage.reduced->origin.substitute(variable, replacement);
}

int widest_element(const Stage& stage) {
  int widest = 1;
  for (const Value& value : stage.body) widest = std::max(widest, size_of(value.dtype));
  return widest;
}

int widest_element(const Stage& stage, Variable lanes) {
  const std::vector<bool> differs = stage.body.dependents_of(lanes);
  // Wide integers that are only compared may take two registers. Halving the vectors of all the rest would cost more.
  std::vector<bool> is_only_compared(differs.size(), !stage.recurrence);
  for (const Output& kept : stage.kept) is_only_compared[kept.value] = false;
  for (const Output& output : stage.outputs)
    is_only_compared[output.second != absent ? output.second : output.value] = false;
  int widest = 1;
  for (ValueId id = stage.body.size(); id-- > 0;) {
    const Value& value = stage.body[id];
    const bool is_a_mask = is_integer(value.dtype) && is_only_compared[id] && value.kind != Value::Kind::Subscript;
    for (const ValueId operand : value.operands) {
      if (operand != absent && !is_a_mask && value.dtype != DType::Bool) is_only_compared[operand] = false;
    }
    if (differs[id]) widest = std::max(widest, is_a_mask ? std::min(size_of(value.dtype), 4) : size_of(value.dtype));
  }
  for (const Output& output : stage.outputs) widest = std::max(widest, size_of(stage.body[output.value].dtype));
  return widest;
}

const Loop& steps_of(const Stage& stage) {
  return stage.reduced ? stage.reduced->loop : *std::ranges::find(stage.axes, true, &Loop::is_ordered);
}

Index work_per_output(const Stage& stage) {
  // A dot keeps its factors in registers, so each step of it costs a single multiply-add.
  if (is_dot(stage)) return stage.reduced->longest * std::max(size_of(stage.body[stage.outputs[0].value].dtype) / 4, 1);
  const std::int64_t operations = stage.body.cost() + std::ssize(stage.outputs);
  return std::max<std::int64_t>(operations * widest_element(stage) / 4, 1) *
         (stage.reduced ? stage.reduced->longest : 1);
}

void count_operations(const Stage& stage, Index& flops, Index& operations) {
  std::vector<Loop> loops = stage.axes;
  if (stage.reduced) loops.push_back({stage.reduced->loop.variable, stage.reduced->longest});
  if (stage.reduced && stage.reduced->part == graph::ReducePart::Blocks) {  // The last block may be short.
    const auto blocks =
        std::ranges::find_if(loops, [&](const Loop& loop) { return stage.reduced->origin.depends_on(loop.variable); });
    if (blocks != loops.end())
      std::tie(blocks->extent, loops.back().extent) = std::pair(Index(1), stage.reduced->whole);
  }
  // Ops are counted together by the loops that they depend on, a bit for each.
  std::map<std::uint64_t, std::pair<std::int64_t, std::int64_t>> counts;
  const auto add = [&](std::uint64_t used, math::Signature signature) {
    counts[used].first += math::flops_of(signature);
    counts[used].second += math::cost_of(signature) * std::max(size_of(signature.operand), size_of(signature.result));
  };
  std::vector<std::uint64_t> uses;
  for (const Value& value : stage.body) {
    std::uint64_t used = stage.recurrence && value.kind == Value::Kind::State ? UINT64_MAX : 0;
    for (std::size_t loop = 0; loop < loops.size(); ++loop)
      used |= std::uint64_t{value.access.offset.depends_on(loops[loop].variable)} << loop;
    for (const ValueId operand : value.operands) used |= operand != absent ? uses[operand] : 0;
    uses.push_back(used);
    if (value.kind == Value::Kind::Apply) add(used, stage.body.signature_of(value));
  }
  for (const Output& output : stage.outputs) {
    const DType given = stage.body[output.value].dtype;
    const DType dtype = is_half(given) && is_dot(stage) ? DType::Float32 : given;
    if ((stage.reduced && !stage.recurrence) || stage.is_scan)
      add(UINT64_MAX, {is_dot(stage) ? Op::Fma : Op::Add, dtype, dtype});
  }
  if (stage.reduced && stage.reduced->inner) {  // The dot of a query and a key is the same for every column.
    Index pairs = stage.reduced->inner->extent;
    const std::uint64_t used = uses[stage.outputs[0].query] | uses[stage.outputs[0].key];
    for (std::size_t loop = 0; loop < loops.size(); ++loop) pairs *= (used >> loop & 1) != 0 ? loops[loop].extent : 1;
    flops += pairs * 2;
    operations += pairs;
  }
  for (const auto& [used, count] : counts) {
    Index iterations = 1;
    for (std::size_t loop = 0; loop < loops.size(); ++loop)
      iterations *= (used >> loop & 1) != 0 ? loops[loop].extent : 1;
    flops += iterations * count.first;
    operations += iterations * count.second / 4;
  }
}

}  // namespace weft::codegen
