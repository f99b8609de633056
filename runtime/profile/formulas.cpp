#include "runtime/profile/formulas.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include <weft/detail/strided_iterator.hpp>

#include "core/process/bytes.hpp"
#include "runtime/plan/plan.hpp"
#include "runtime/profile/traffic.hpp"

namespace weft::profile {
namespace {

using graph::NodeKind;
using runtime::mix;

/// A formula is large from this many operations for each element, and in all.
constexpr double least_cost = 12;
constexpr double least_work = 100'000;
constexpr std::int64_t most_samples = 1024;
constexpr std::size_t most_fingerprints = 32;

std::uint64_t hash_of_elements(const detail::Node& node) {
  const std::int64_t size = node.layout->size;
  const int bytes = size_of(node.dtype);
  if (!device_of(node).is_cpu()) return runtime::new_serial();  // It cannot be told whether they are the same.
  std::uint64_t hash = runtime::address_of(node);
  const std::int64_t step = (size / most_samples) | 1;  // Odd, so that it does not keep to one column.
  for (std::int64_t position = 0; position < size; position += step) {
    std::array<std::uint64_t, 2> element{};
    std::memcpy(element.data(),
                static_cast<const std::byte*>(data_of(node)) + offset_at(*node.layout, position) * bytes,
                static_cast<std::size_t>(bytes));
    hash = mix(mix(hash, element[0]), element[1]);
  }
  return hash;
}

struct Facts {
  Fingerprint fingerprint{};
  double cost = 0;
  double largest_operand = 0;
};

/// An op on complex numbers has no recipe of its own, and counts as two simple ones.
int cost_of_op(math::Signature signature) {
  return is_complex(signature.operand) || is_complex(signature.result) ? 2 : math::cost_of(signature);
}

}  // namespace

std::vector<Fingerprint> fingerprints_of(const runtime::FlatCall& call, const graph::Graph& exact) {
  std::vector<std::uint64_t> by_slot(call.arguments().begin(), call.arguments().end());
  for (const auto& [node, slot] : call.operands()) by_slot[slot] = hash_of_elements(*node);
  for (const auto& [identity, slot] : call.scalars()) by_slot[slot] = identity;

  std::vector<Facts> all;
  std::vector<Fingerprint> found;
  for (const graph::Node& node : exact.nodes) {
    Facts facts;
    // Slots and node numbers differ from one evaluation to the next.
    const std::string kind = runtime::to_bytes(node.operation(), node.dtype, node.shape, node.strides());
    std::uint64_t hash = std::hash<std::string>()(kind);
    if (node.slot() != graph::absent) hash = mix(hash, by_slot[node.slot()]);
    for (const graph::AxisRead& read : node.reads()) {
      hash = mix(mix(hash, static_cast<std::uint64_t>(read.axis + 64 * (read.window + 64 * read.step.value)) ^
                               static_cast<std::uint64_t>(read.edge) << 60),
                 read.start != graph::absent ? by_slot[read.start] : 0);
    }
    const double size = elements_in(node.shape);
    facts.fingerprint.has_scalar = node.kind() == NodeKind::Scalar;
    facts.cost = node.kind() == NodeKind::Elementwise ? cost_of_op(signature_of(exact, node)) : 0;
    facts.largest_operand = node.kind() == NodeKind::Load || node.kind() == NodeKind::Iota ? size : 0;
    for (const graph::NodeId input : node.inputs) {
      hash = mix(hash, all[input].fingerprint.hash);
      facts.fingerprint.has_scalar |= all[input].fingerprint.has_scalar;
      facts.largest_operand = std::max(facts.largest_operand, all[input].largest_operand);
      if (node.kind() != NodeKind::Reduce) facts.cost = std::min(facts.cost + all[input].cost, least_work);
    }
    facts.fingerprint.hash = hash;
    if (node.kind() == NodeKind::Elementwise && facts.cost >= least_cost && size * least_cost >= least_work &&
        size <= facts.largest_operand) {
      if (std::ranges::count(found, hash, &Fingerprint::hash) == 0) found.push_back(facts.fingerprint);
    }
    all.push_back(facts);
  }
  if (found.size() > most_fingerprints) found.erase(found.begin(), found.end() - most_fingerprints);
  return found;
}

}  // namespace weft::profile
