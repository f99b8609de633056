#include "runtime/profile/description.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "graph/complex/split_complex.hpp"
#include "graph/match.hpp"
#include "graph/narrow.hpp"
#include "runtime/profile/traffic.hpp"

namespace weft::profile {
namespace {

using graph::NodeKind;

constexpr std::size_t longest_expression = 72;
constexpr std::size_t largest_kept_graph = 16384;
/// Below this many elements, a kernel is too quick for its strides to matter.
constexpr double fewest_strided_elements = 4096;

/// An operand or a target, with its address.
struct Region {
  /// The evaluation touches at most that many elements.
  Region(const graph::Node& node, const graph::Memory& memory, std::span<const std::uint64_t> arguments, double touched)
      : begin(static_cast<std::intptr_t>(arguments[memory.address])), end(begin + size_of(node.dtype)) {
    double distinct = 1;
    for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
      const std::int64_t stride = memory.strides[axis].dim.value;
      (stride < 0 ? begin : end) += (node.shape[axis].value - 1) * stride * size_of(node.dtype);
      if (stride != 0) distinct *= static_cast<double>(node.shape[axis].value);
    }
    bytes = std::min(distinct, touched) * size_of(node.dtype);
  }

  std::intptr_t begin, end;
  double bytes;  ///< Of the distinct elements that are touched.
};

/// A graph, with the addresses of one call.
struct Evaluation {
  const graph::Graph& exact;
  std::span<const std::uint64_t> arguments;
  Traffic traffic{exact};
};

/// Windows on one array, as in a stencil, count once.
double distinct_bytes(std::vector<Region> regions) {
  std::ranges::sort(regions, {}, &Region::begin);
  double total = 0;
  for (auto first = regions.begin(); first != regions.end();) {
    Region joined = *first;
    for (++first; first != regions.end() && first->begin < joined.end; ++first) {
      joined.end = std::max(joined.end, first->end);
      joined.bytes += first->bytes;
    }
    total += std::min(joined.bytes, static_cast<double>(joined.end - joined.begin));
  }
  return total;
}

/// The bytes of the caller's arrays among some slots.
template <class Predicate>
double bytes_in(const Evaluation& evaluation, const Predicate& has_slot) {
  const auto& [exact, arguments, traffic] = evaluation;
  std::vector<Region> read;
  std::vector<Region> written;
  for (graph::NodeId id = 0; id < exact.size(); ++id) {
    const graph::Node& node = exact[id];
    if (node.kind() == NodeKind::Load && has_slot(node.slot()))
      read.emplace_back(node, node.as<kind::Load>().memory, arguments, traffic.needed[id]);
  }
  for (std::size_t i = 0; i < exact.results.size(); ++i) {
    const graph::Result& result = exact.results[i];
    if (!has_slot(result.memory.address)) continue;
    written.emplace_back(exact[result.node], result.memory, arguments, traffic.written[i]);
    if (traffic.updated[i] > 0) read.emplace_back(exact[result.node], result.memory, arguments, traffic.updated[i]);
  }
  return distinct_bytes(std::move(read)) + distinct_bytes(std::move(written));
}

void describe_interpreted(const Evaluation& evaluation, Description& description) {
  description.plan_id = description.family | std::uint64_t{1} << 63;
  Cost cost{bytes_in(evaluation, [](graph::Slot) { return true; })};
  // As the interpreter runs it. Only ops on real numbers have a cost.
  const graph::Graph real = narrow(split_complex(evaluation.exact), graph::Narrowing::OfAnyNode);
  for (const graph::Node& node : real.nodes) {
    const double size = elements_in((node.kind() == NodeKind::Reduce ? real[node.inputs[0]] : node).shape);
    description.temporary_bytes =
        std::max(description.temporary_bytes, static_cast<std::int64_t>(size * size_of(node.dtype)));
    if (node.kind() != NodeKind::Elementwise && node.kind() != NodeKind::Reduce) continue;
    const DType dtype = real[node.inputs.back()].dtype;
    const math::Signature signature =
        node.kind() == NodeKind::Reduce ? math::Signature{graph::Op::Add, dtype, dtype} : signature_of(real, node);
    cost.flops += size * math::flops_of(signature);
    cost.operations += size * math::cost_of(signature) * size_of(dtype) / 4;
  }
  description.kernels = {cost};
}

void note_call(const runtime::Launch& launch, const runtime::Program& program, Description& description) {
  const std::string name(launch.callee.name());
  if (program.launches.back().kernel == 0 && description.expression.find(name + '(') != std::string::npos) return;
  std::string& calls = description.calls[launch.kernel];
  if ((calls + ',').find(' ' + name + ',') == std::string::npos) calls += (calls.empty() ? "; calls " : ", ") + name;
}

void describe_plan(const Evaluation& evaluation, const runtime::BoundPlan& bound, Description& description) {
  const runtime::Plan& plan = *bound.plan;
  description.plan_id = plan.id;
  description.origin = plan.origin;
  description.target = plan.target;
  description.is_generic = bound.is_generic;
  description.temporary_bytes = most_temporary_bytes(plan.program, bound.sizes);
  const auto size = [&](runtime::SizeId id) { return static_cast<double>(bound.sizes[id]); };

  std::vector<std::vector<graph::Slot>> slots;
  for (std::size_t index = 0; index < plan.program.launches.size(); index = plan.program.launch_after(index)) {
    const runtime::Launch& launch = plan.program.launches[index];
    slots.resize(static_cast<std::size_t>(launch.kernel) + 1);
    description.kernels.resize(slots.size());
    Cost& cost = description.kernels[launch.kernel];
    cost.flops += size(launch.flops);
    cost.operations += size(launch.operations);
    cost.bytes += size(launch.temporary_bytes);
    for (const int slot : launch.slots) slots[launch.kernel].push_back(bound.slots.empty() ? slot : bound.slots[slot]);
    if (!launch.arrays.empty() && !launch.callee.is_builtin()) note_call(launch, plan.program, description);
    description.symptoms.is_scattered |= launch.is_scattered && size(launch.work) >= 8 * fewest_strided_elements;
  }
  for (std::size_t kernel = 0; kernel < slots.size(); ++kernel) {
    description.kernels[kernel].bytes +=
        bytes_in(evaluation, [&](graph::Slot slot) { return std::ranges::count(slots[kernel], slot) > 0; });
  }
  for (const runtime::Temporary& temporary : plan.program.temporaries) {
    if (temporary.is_for_overlap) description.symptoms.overlap_bytes += bound.sizes[temporary.bytes];
  }
}

/// The least stride of a large array that has gaps along every axis. Arrays that fill each other's gaps, as the
/// channels of an image do, waste nothing.
std::int64_t widest_stride_of(const Evaluation& evaluation) {
  const graph::Graph& exact = evaluation.exact;
  std::multimap<std::int64_t, Region> gapped;
  const auto consider = [&](const graph::Node& node, const graph::Memory& memory, double touched) {
    if (touched < elements_in(node.shape) / 2) return;  // Picking a few elements costs the same in any layout.
    std::int64_t least = INT64_MAX;
    for (std::size_t axis = 0; axis < node.shape.size(); ++axis) {
      const std::int64_t stride = std::abs(memory.strides[axis].dim.value);
      if (node.shape[axis].value > 1 && stride != 0) least = std::min(least, stride);
    }
    const Region region(node, memory, evaluation.arguments, touched);
    if (least > 1 && region.bytes >= fewest_strided_elements * size_of(node.dtype)) gapped.emplace(least, region);
  };
  for (graph::NodeId id = 0; id < exact.size(); ++id) {
    if (exact[id].kind() == NodeKind::Load)
      consider(exact[id], exact[id].as<kind::Load>().memory, evaluation.traffic.needed[id]);
  }
  for (std::size_t i = 0; const graph::Result& result : exact.results)
    consider(exact[result.node], result.memory, evaluation.traffic.written[i++]);
  std::int64_t widest = 0;
  for (const auto& [stride, region] : gapped) {
    const auto is_neighbour = [&, &own = region](const auto& other) {
      return other.second.begin < own.end && own.begin < other.second.end;
    };
    if (std::ranges::count_if(gapped, is_neighbour) < stride) widest = stride;
  }
  return widest;
}

/// Whether the node's values repeat along that axis.
bool is_broadcast(const graph::Node& node, int axis) {
  if (node.kind() == NodeKind::Load) return node.strides()[axis].dim.value == 0;
  return node.kind() == NodeKind::View &&
         std::ranges::none_of(node.reads(), [&](const auto& read) { return read.axis == axis || read.window == axis; });
}

/// Whether each factor is used for many results, as it would be from registers in a matrix product.
bool is_matrix_product(const graph::Graph& exact, const graph::Node& sum) {
  constexpr std::int64_t shortest = 32;
  const graph::Node& product = exact[sum.inputs[0]];
  if (!product.is(graph::Op::Multiply) || !is_float(sum.dtype) || product.shape[sum.axis()].value < shortest)
    return false;
  const auto is_reused = [&](const graph::Node& factor, const graph::Node& other) {
    if (factor.shape.empty() || other.shape.empty() || is_broadcast(factor, sum.axis())) return false;
    for (int axis = 0; axis < std::ssize(product.shape); ++axis) {
      if (product.shape[axis].value >= shortest && is_broadcast(factor, axis) && !is_broadcast(other, axis))
        return true;
    }
    return false;
  };
  const graph::Node &a = exact[product.inputs[0]], &b = exact[product.inputs[1]];
  return is_reused(a, b) && is_reused(b, a);
}

void find_slow_forms(const graph::Graph& exact, Symptoms& symptoms) {
  constexpr double fewest_elements = 1 << 15;
  for (const graph::Node& node : exact.nodes) {
    const std::span reads = node.reads();
    if (node.kind() == NodeKind::Scatter && node.inputs.size() > 2) {
      symptoms.scatters_alone |= std::ranges::all_of(reads, &graph::AxisRead::is_indexed) &&
                                 elements_in(exact[node.inputs[2]].shape) >= fewest_elements;
    } else if (node.kind() == NodeKind::Gather && reads.size() > 1 && reads[0].is_whole()) {
      symptoms.gathers_columns |= reads.back().is_indexed && is_broadcast(exact[node.inputs.back()], reads[0].axis) &&
                                  elements_in(node.shape) >= fewest_elements;
    } else if (node.is(graph::Reducer::Sum)) {
      symptoms.sums_products |= is_matrix_product(exact, node);
    }
  }
}

}  // namespace

Description describe(const graph::Graph& exact, std::span<const std::uint64_t> arguments,
                     const runtime::BoundPlan& bound) {
  const Evaluation evaluation{exact, arguments};
  Description description;
  description.family = family_of(exact);
  description.nodes = exact.size();
  description.expression = summary_of(exact, longest_expression);
  description.is_copy = exact.nodes.size() == 1;
  description.shapes = graph::ShapeRanges(exact);
  description.graph = bound.plan != nullptr ? bound.plan->graph : encode(exact);
  if (description.graph.size() > largest_kept_graph) description.graph = std::string();
  if (bound.plan != nullptr) {
    describe_plan(evaluation, bound, description);
  } else {
    describe_interpreted(evaluation, description);
  }
  description.symptoms.widest_stride = widest_stride_of(evaluation);
  find_slow_forms(exact, description.symptoms);
  return description;
}

}  // namespace weft::profile
