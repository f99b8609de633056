#include "frontend/loops/copies.hpp"

#include <algorithm>
#include <cstring>

#include <weft/loops.hpp>

#include "core/storage/provenance.hpp"
#include "frontend/expression/compose.hpp"
#include "frontend/expression/walk.hpp"

namespace weft {
namespace {

using detail::Node;
using runtime::record_of;

/// On a GPU, looking would mean waiting.
bool have_same_values(const Node& copy, const Node& source) {
  return copy.layout == source.layout && copy.dtype == source.dtype && device_of(copy) == device_of(source) &&
         (!device_of(copy).is_cpu() ||
          std::memcmp(data_of(copy), data_of(source), runtime::bytes_for(copy.dtype, *copy.layout)) == 0);
}

}  // namespace

// The copy goes behind a formula that leaves nothing in a graph, and whose origin holds the source's serial number.
detail::LoopPart detail::from_tuple(LoopPart part) {
  const Node& copy = *part.node;
  const bool may_have_gradient = runtime::is_stored(copy) && is_float(copy.dtype) && copy.layout->size > 0;
  const std::uint64_t source = may_have_gradient ? runtime::source_of_copy(copy) : 0;
  if (source == 0) return part;
  part.node = compose(Op::Positive, {part.node});
  NodeRef note =
      runtime::make_node(runtime::stored_kind, copy.dtype, LayoutRef(&runtime::empty_layout), {}, {&source, 1});
  const_cast<runtime::NodeRecord&>(record_of(*part.node)).origin = note.leak();
  return part;
}

std::vector<std::pair<detail::NodeRef, std::size_t>> loops::copies_in_tuples(const Node& result,
                                                                             std::span<const NodeRef> tensors) {
  std::vector<std::pair<NodeRef, std::size_t>> copies;
  std::unordered_map<const Node*, int> seen;
  for (const Node* node : detail::nodes_under(result, seen)) {
    const Node* const note = record_of(*node).origin;
    if (runtime::is_stored(*node) || note == nullptr || note->layout != &runtime::empty_layout ||
        record_of(*note).word_count != 1)
      continue;
    const Node& copy = *record_of(*node).inputs()[0];
    const auto is_known = [&](const auto& known) { return known.first.get() == &copy; };
    if (std::ranges::any_of(copies, is_known)) continue;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Node& tensor = *tensors[i];
      if (runtime::is_stored(tensor) && runtime::serial_of(tensor) == record_of(*note).words()[0] &&
          have_same_values(copy, tensor))
        copies.emplace_back(NodeRef::share(&copy), i);
    }
  }
  return copies;
}

}  // namespace weft
