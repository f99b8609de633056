// The kinds that read or write their first input through an AxisRead for each of its axes.

#include "graph/kinds/rules.hpp"

namespace weft::kind {
namespace {

using graph::AxisRead;
using graph::Edge;
using graph::NodeKind;

void spell_read(Spelling& text, AxisRead& read) {
  read.is_indexed = text.optional("index", read.is_indexed);
  if (read.is_indexed) return;
  if (read.edge != Edge::None || (!text.rest().empty() && text.rest()[0] >= 'a' && text.rest()[0] <= 'z')) {
    text.named("edge", read.edge, Edge::Wrap);
    text.literal(" ");
  }
  text.optional("$", read.start != absent) ? text.marked("", read.start) : text.number(read.offset);
  if (text.optional("+", read.axis != absent)) {
    text.dim(read.step);
    text.marked("*i", read.axis);
  }
  if (text.optional("~", read.window != absent)) text.marked("i", read.window);
}

void spell_reads(Spelling& text, std::vector<AxisRead>& reads) {
  text.inputs();
  text.list(" at ", reads, [&](AxisRead& read) { spell_read(text, read); });
}

/// `domain` is the node whose axes the reads name.
void join_reads(const Graph& graph, NodeId domain, const Node& node, const JoinAxes& join) {
  for (std::size_t axis = 0; const AxisRead& read : node.reads()) {
    if (read.is_whole()) join(domain, read.axis, node.inputs[0], axis);
    ++axis;
  }
  for (const NodeId indices : indices_of(node)) join_alike(graph, domain, indices, join);
}

void verify_reads(const Graph& graph, const Node& node) {
  check(node.inputs.size() >= (node.kind() == NodeKind::Scatter ? 2U : 1U), "a view has too few inputs");
  const Node& input = graph[node.inputs[0]];
  const Dims& domain = domain_of(graph, node);
  check(input.dtype == node.dtype, "a view has the wrong input");
  check(node.reads().size() == input.shape.size(), "a view does not read each axis once");
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    const AxisRead& read = node.reads()[axis];
    for (const int walked : {read.axis, read.window})
      check(walked == absent || is_below(walked, domain.size()), "a view's axis is out of range");
    check(read.start == absent || is_below(read.start, graph.slot_count), "a slot is out of range");
    check(!read.is_whole() || (domain[read.axis] == input.shape[axis] && read.step == Dim{1}),
          "a view changes the extent of a whole axis");
    check((read.window == absent && read.edge == Edge::None) || (read.start != absent && node.kind() == NodeKind::View),
          "a window or an edge has no start, or is in no view");
    verify_dim(graph, read.step);
  }
  check(std::ranges::count(node.reads(), true, &AxisRead::is_indexed) == std::ssize(indices_of(node)) &&
            (node.kind() != NodeKind::View || node.inputs.size() == 1),
        "the indexed axes and the arrays of indices differ in number");
  for (const NodeId index : indices_of(node))
    check(graph[index].dtype == DType::Int64 && graph[index].shape == domain, "an array of indices does not fit");
}

void verify_exact_reads(const Graph& graph, const Node& node) {
  const Dims& domain = domain_of(graph, node);
  for (std::size_t axis = 0; axis < node.reads().size(); ++axis) {
    const AxisRead& read = node.reads()[axis];
    const std::int64_t extent = graph[node.inputs[0]].shape[axis].value;
    require(read.offset == 0, "a view has a fixed offset");
    require(!read.is_dropped() || extent == 1, "a view drops an axis whose extent is not 1");
    require(read.edge != Edge::Reflect || extent > 1, "a view reflects a single element");
    require(read.step.value != 0 && read.step.value >= -most_bytes, "a view's step is out of range");
    const std::int64_t reach = read.axis != absent ? reach_of(domain[read.axis], read.step) : 0;
    const std::int64_t slide = read.window != absent ? domain[read.window].value - 1 : 0;
    require(read.edge != Edge::None || reach < extent - slide, "a view is out of bounds");
  }
}

}  // namespace

void View::spell(Spelling& text) { spell_reads(text, reads); }
void View::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  join_reads(graph, self, graph[self], join);
}
void View::verify(const Graph& graph, const Node& node) const { verify_reads(graph, node); }
void View::verify_exact(const Graph& graph, const Node& node) const { verify_exact_reads(graph, node); }

void Gather::spell(Spelling& text) { spell_reads(text, reads); }
void Gather::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  join_reads(graph, self, graph[self], join);
}
void Gather::verify(const Graph& graph, const Node& node) const { verify_reads(graph, node); }
void Gather::verify_exact(const Graph& graph, const Node& node) const { verify_exact_reads(graph, node); }

void Scatter::spell(Spelling& text) {
  text.literal(" ");
  text.named("update", update, graph::Update::Add);
  spell_reads(text, reads);
}

void Scatter::join_axes(const Graph& graph, NodeId self, const JoinAxes& join) const {
  join_alike(graph, self, graph[self].inputs[0], join);
  join_reads(graph, graph[self].inputs[1], graph[self], join);
}

void Scatter::verify(const Graph& graph, const Node& node) const {
  verify_reads(graph, node);
  check(graph[node.inputs[0]].shape == node.shape && graph[node.inputs[1]].dtype == node.dtype,
        "a scatter has the wrong shape or dtype");
}

void Scatter::verify_exact(const Graph& graph, const Node& node) const { verify_exact_reads(graph, node); }

}  // namespace weft::kind
