#include "runtime/profile/traffic.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/calls/calls.hpp"

namespace weft::profile {
namespace {

using graph::absent;
using graph::NodeId;
using graph::NodeKind;

/// How many of a node's elements are wanted, by the node that chose them. Two paths of elementwise ops from one such
/// node want the same elements, and so count once.
using Demand = std::map<NodeId, double>;
constexpr NodeId results = absent;
constexpr std::size_t most_choosers = 16;

/// The elements of its first input that all of a view, a gather or a scatter reaches.
double reach_of(const graph::Graph& graph, const graph::Node& node) {
  const graph::Dims& domain = domain_of(graph, node);
  const auto extent = [&](int axis) { return axis == absent ? 1 : static_cast<double>(domain[axis].value); };
  double walked = 1;
  double indexed = 1;
  for (std::size_t axis = 0; const graph::AxisRead& read : node.reads()) {
    const auto room = static_cast<double>(graph[node.inputs[0]].shape[axis++].value);
    const double fresh = std::min(std::abs(static_cast<double>(read.step.value)), extent(read.window));
    if (read.is_indexed) {
      indexed *= room;
    } else {
      walked *= std::min(room, (extent(read.axis) - 1) * fresh + extent(read.window));
    }
  }
  return std::min(walked * indexed, elements_in(domain));
}

/// The elements of an input from which `count` of the node's are computed.
double needed_of_input(const graph::Graph& graph, const graph::Node& node, std::size_t input, double count) {
  const double all = elements_in(graph[node.inputs[input]].shape);
  switch (node.kind()) {
    case NodeKind::View:
    case NodeKind::Gather: return input == 0 ? std::min(count, reach_of(graph, node)) : count;
    case NodeKind::Reshape:
    case NodeKind::Concat: return count;
    case NodeKind::Reduce: return count * static_cast<double>(graph[node.inputs[0]].shape[node.axis()].value);
    case NodeKind::Load:
    case NodeKind::Scalar:
    case NodeKind::Constant:
    case NodeKind::Iota:
    case NodeKind::Elementwise:
    case NodeKind::Scatter:
    case NodeKind::Scan:
    case NodeKind::Loop:
    case NodeKind::Call: break;
  }
  const bool is_search = node.is(calls::search_left) || node.is(calls::search_right);
  return is_search && input == 0 ? elements_in(node.shape) * std::ceil(std::log2(all + 1)) : all;
}

bool is_scattered_in_place(const graph::Graph& graph, const graph::Result& result) {
  const graph::Node& node = graph[result.node];
  return node.kind() == NodeKind::Scatter && graph[node.inputs[0]].kind() == NodeKind::Load &&
         overlap_with(result, graph[node.inputs[0]].slot()) == graph::Overlap::Same;
}

}  // namespace

double elements_in(const graph::Dims& shape) {
  double size = 1;
  for (const graph::Dim extent : shape) size *= static_cast<double>(extent.value);
  return size;
}

Traffic::Traffic(const graph::Graph& exact) : needed(exact.nodes.size()) {
  std::vector<Demand> demands(exact.nodes.size());
  std::vector<bool> is_in_place(exact.nodes.size());
  for (const graph::Result& result : exact.results) {
    const graph::Node& node = exact[result.node];
    const bool is_partial = is_scattered_in_place(exact, result);
    is_in_place[result.node] = is_partial;
    written.push_back(is_partial ? reach_of(exact, node) : elements_in(node.shape));
    updated.push_back(is_partial && node.as<kind::Scatter>().update != graph::Update::Set ? written.back() : 0);
    demands[result.node][results] = written.back();
  }
  for (NodeId id = exact.size(); id-- > 0;) {
    const graph::Node& node = exact[id];
    const Demand demand = std::move(demands[id]);
    for (const auto& [chooser, count] : demand) needed[id] += count;
    needed[id] = std::min(needed[id], elements_in(node.shape));
    for (std::size_t i = is_in_place[id] ? 1 : 0; i < node.inputs.size(); ++i) {
      Demand& of_input = demands[node.inputs[i]];
      if (node.kind() != NodeKind::Elementwise) {
        of_input[id] += needed_of_input(exact, node, i, needed[id]);
      } else if (demand.size() > most_choosers) {
        of_input[id] = needed[id];
      } else {
        for (const auto& [chooser, count] : demand) of_input[chooser] = std::max(of_input[chooser], count);
      }
    }
  }
}

}  // namespace weft::profile
