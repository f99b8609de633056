// The way back up the graph: the value of each node at each of its sites, and the arrays that stages write.

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "codegen/ir/strides.hpp"
#include "codegen/stages/stage_finder.hpp"
#include "core/process/check.hpp"

namespace weft::codegen {
namespace {

using graph::ReducePart;

std::string reason_for(const graph::Node& node, bool is_stored_whole) {
  if (const auto* const reduce = std::get_if<kind::Reduce>(&node.attributes)) {
    return fmt::format("holds the {} {} axis {}", name_of(reduce->reducer),
                       reduce->part == ReducePart::Blocks ? "of each block of" : "along", reduce->axis);
  }
  if (const auto* const scan = std::get_if<kind::Scan>(&node.attributes))
    return fmt::format("holds the running {} along axis {}", name_of(scan->reducer), scan->axis);
  if (const auto* const call = std::get_if<kind::Call>(&node.attributes))
    return fmt::format("holds the result of {}", call->callee.name());
  if (node.kind() == graph::NodeKind::Loop) return "holds a result of a loop";
  if (node.kind() == graph::NodeKind::Scatter) return "holds a copy in which some elements are changed";
  if (node.kind() == graph::NodeKind::Concat)
    return "holds pieces that are too many or too costly to choose among at each element";
  return is_stored_whole ? "holds what a routine, a library or a scatter needs whole before it starts"
                         : "holds a value that would be costly to compute at each place that reads it";
}

}  // namespace

std::vector<Index> StageFinder::add_subscripts(const Node& node, const Site& site, std::span<const int> index_sites) {
  std::vector<Index> gathered = gathered_positions(sized_, facts_, node, site.position, drafts_[site.stage].step);
  for (std::size_t i = 0; i < gathered.size(); ++i) {
    const ValueId index = uses_[indices_of(node)[i]].sites[index_sites[i]].value;
    drafts_[site.stage].stage.body.subscript(gathered[i], index);
  }
  return gathered;
}

ValueId StageFinder::value_at(NodeId id, const Site& site) {
  const Node& node = graph_[id];
  Body& body = drafts_[site.stage].stage.body;
  const auto input = [&](std::size_t i) {
    return i < node.inputs.size() ? uses_[node.inputs[i]].sites[site.input_sites[i]].value : absent;
  };
  switch (node.kind()) {
    case NodeKind::Load:
      return body.load(node.dtype, access_at(uses_[id].array, node.as<kind::Load>().memory, site.position));
    case NodeKind::Scalar: return body.scalar(node.dtype, node.slot());
    case NodeKind::Constant:
      return facts_[id].is_score ? body.state(node.dtype, 0)
                                 : body.constant(node.dtype, node.as<kind::Constant>().bits);
    case NodeKind::Iota: return body.position(node.dtype, site.position[0]);
    case NodeKind::Elementwise:
      // Counting in the narrower integers lets more lanes share a vector.
      if (node.is(Op::Cast) && node.dtype == DType::Int32 && body[input(0)].kind == Value::Kind::Position)
        return body.position(node.dtype, body[input(0)].access.offset);
      return body.add({.kind = Value::Kind::Apply,
                       .dtype = node.dtype,
                       .op = node.as<kind::Elementwise>().op,
                       .operands = {input(0), input(1), input(2)}});
    case NodeKind::Gather: add_subscripts(node, site, std::span(site.input_sites).subspan(1)); return input(0);
    case NodeKind::Concat: break;
    case NodeKind::View:
    case NodeKind::Reshape:
    case NodeKind::Reduce:  // The value of these two is the element that they take in.
    case NodeKind::Scan: return input(0);
    case NodeKind::Scatter: return choose_within_box(node, site, input(0), input(1));
    case NodeKind::Loop:
    case NodeKind::Call: runtime::fail("a node that fills a whole array has no value at one position");
  }
  const std::vector<Index> starts = piece_starts(sized_, node);
  ValueId chosen = input(node.inputs.size() - 1);
  for (std::size_t piece = node.inputs.size() - 1; piece-- > 0;)
    chosen = body.apply(Op::Where, body.is_below(site.position[node.axis()], starts[piece + 1]), input(piece), chosen);
  return chosen;
}

ValueId StageFinder::choose_within_box(const Node& scatter, const Site& site, ValueId old, ValueId update) {
  Body& body = drafts_[site.stage].stage.body;
  if (scatter.as<kind::Scatter>().update == graph::Update::Add) update = body.apply(Op::Add, old, update);
  // The outer axes come first, so that their tests stay outside the inner loop.
  ValueId is_inside = body.constant(DType::Bool, 1);
  for (std::size_t axis = 0; const auto& [first, end] : box_of(sized_, scatter)) {
    const Index& index = site.position[axis];
    const Index extent = sized_.index_of(scatter.shape[axis++]);
    if (end - first == extent) continue;
    // A test that rises along a row is taken for its border, and peeled off. A narrow box may be anywhere.
    const bool is_narrow = 4 * (end - first).estimate() < extent.estimate();
    const ValueId rules_out = is_narrow ? body.is_below(end - 1, index) : body.is_below(index, first);
    is_inside = body.apply(Op::Where, rules_out, body.constant(DType::Bool, 0), is_inside);
    const ValueId allows = is_narrow ? body.is_below(first - 1, index) : body.is_below(index, end);
    is_inside = body.apply(Op::Where, allows, is_inside, body.constant(DType::Bool, 0));
  }
  return body.apply(Op::Where, is_inside, update, old);
}

ArrayId StageFinder::add_callers_array(Array::Home home, const Node& node, const graph::Memory& memory) {
  if (memory.part != graph::Part::Whole) {  // Both parts are in one array, so that their accesses can be joined.
    const auto known = std::ranges::find_if(staging_.arrays, [&](const Array& array) {
      return array.slot == memory.address && array.extents.size() == node.shape.size();  // Not a Call's pairs.
    });
    if (known != staging_.arrays.end()) {
      runtime::check(known->strides == sized_.strides_of(memory, node.shape), "the parts of an array lie differently");
      return static_cast<ArrayId>(known - staging_.arrays.begin());
    }
  }
  return staging_.add(
      {home, node.dtype, sized_.extents_of(node.shape), sized_.strides_of(memory, node.shape), memory.address});
}

Access StageFinder::access_at(ArrayId array, const graph::Memory& memory, Position position) const {
  Access access = access_to(staging_.arrays, array, std::move(position));
  access.offset += memory.part_offset();
  return access;
}

// Unless it is row-major, the array is laid out in the order in which the stage will walk its own inputs.
ArrayId StageFinder::add_stage_array(const Stage& stage, const Node& node, bool is_row_major, std::string reason) {
  std::vector<std::size_t> order = is_row_major ? row_major_order(node.shape.size())
                                                : order_by_stride(stage.axes, accesses_of(stage), staging_.arrays);
  const bool has_blocks = node.kind() == NodeKind::Reduce && node.as<kind::Reduce>().part == ReducePart::Blocks;
  // Totals and loops have their lanes across the other axes.
  if (has_blocks || (node.is(graph::LoopRole::Stack) && !is_row_major)) {
    std::ranges::stable_partition(order, [&](std::size_t axis) { return std::cmp_equal(axis, node.axis()); });
  }
  Array array{.dtype = node.dtype, .extents = sized_.extents_of(node.shape), .reason = std::move(reason)};
  array.strides = dense_strides(array.extents, order);
  return staging_.add(std::move(array));
}

void StageFinder::add_output(NodeId id, int stage, Position position, Output output) {
  const Node& node = graph_[id];
  Uses& uses = uses_[id];
  Stage& filling = drafts_[stage].stage;
  const graph::Memory memory = uses.result != absent ? graph_.results[uses.result].memory : graph::Memory();
  if (overrides_.chained_scatters.contains(id)) {
    uses.array = uses_[node.inputs[0]].array;
  } else if (stage == uses.homes[0].stage && !(overrides_.joint_pieces.contains(id) && uses.array != absent)) {
    const bool is_row_major = filling.is_stored_whole || uses.is_row_major || output.reducer == graph::Reducer::Dot;
    uses.array = uses.result != absent
                     ? add_callers_array(Array::Home::Target, node, memory)
                     : add_stage_array(filling, node, is_row_major, reason_for(node, uses.is_stored_whole));
  }
  staging_.arrays[uses.array].is_read_back |= !uses.sites.empty();
  output.access = access_at(uses.array, memory, std::move(position));
  output.result = uses.result;
  output.node = id;
  filling.outputs.push_back(std::move(output));
}

void StageFinder::compute_values(NodeId id) {
  const Node& node = graph_[id];
  Uses& uses = uses_[id];
  if (node.kind() == NodeKind::Load) {
    uses.array = add_callers_array(Array::Home::Operand, node, node.as<kind::Load>().memory);
    staging_.arrays[uses.array].is_overwritten = sized_.is_overwritten(node);
  }
  if (node.kind() == NodeKind::Loop) return fill_loop_part(id);
  if (uses.homes.empty()) {
    for (Site& site : uses.sites) site.value = value_at(id, site);
    return;
  }
  if (is_routine(id)) {
    fill_by_routine(id);
  } else if (node.kind() == NodeKind::Scatter && !overrides_.inlined_scatters.contains(id)) {
    fill_by_scatter(id);
  } else if (node.kind() == NodeKind::Concat && uses.homes.size() > 1) {
    fill_by_pieces(id);
  } else {
    const Site& home = uses.homes[0];
    Output output{{}, value_at(id, home)};
    if (node.kind() == NodeKind::Reduce) output.reducer = node.as<kind::Reduce>().reducer;
    if (node.kind() == NodeKind::Scan) output.reducer = node.as<kind::Scan>().reducer;
    ValueId* const others[] = {&output.second, node.inputs.size() == 3 ? &output.needed : &output.query, &output.key};
    for (std::size_t i = 1; node.kind() == NodeKind::Reduce && i < node.inputs.size(); ++i)
      *others[i - 1] = uses_[node.inputs[i]].sites[home.input_sites[i]].value;
    add_output(id, home.stage, home.position, std::move(output));
  }
  read_from_array(id);
}

void StageFinder::read_from_array(NodeId id) {
  for (Site& site : uses_[id].sites) {
    site.value = drafts_[site.stage].stage.body.load(graph_[id].dtype,
                                                     access_to(staging_.arrays, uses_[id].array, site.position));
  }
}

void StageFinder::add_result(int number, int stage, int site) {
  const graph::Result& result = graph_.results[number];
  const Node& node = graph_[result.node];
  ValueId value = uses_[result.node].sites[site].value;
  if (const auto buffered = overrides_.buffered.find(number); buffered != overrides_.buffered.end()) {
    const ArrayId buffer =
        add_stage_array(drafts_[stage].stage, Node{.dtype = node.dtype, .shape = node.shape}, false, buffered->second);
    staging_.arrays[buffer].is_for_overlap = true;
    drafts_[stage].stage.outputs.push_back({access_to(staging_.arrays, buffer, own_position(stage)), value});
    stage = new_stage(result.node, {INT32_MAX, true, 0});
    drafts_[stage].stage.is_final_copy = true;
    value = drafts_[stage].stage.body.load(node.dtype, access_to(staging_.arrays, buffer, own_position(stage)));
  }
  const ArrayId target = add_callers_array(Array::Home::Target, node, result.memory);
  drafts_[stage].stage.outputs.push_back({.access = access_at(target, result.memory, own_position(stage)),
                                          .value = value,
                                          .result = number,
                                          .node = result.node});
}

}  // namespace weft::codegen
