#include <weft/eval.hpp>

namespace weft::detail {

std::vector<NodeRef> evaluate_all(const std::vector<NodeRef>& nodes, Site site) {
  const std::vector<Argument> sources(nodes.begin(), nodes.end());
  std::vector<NodeRef> results(nodes.size());
  std::vector<Assignment> assignments;
  assignments.reserve(nodes.size());
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    assignments.push_back({&sources[i], nodes[i]->dtype, nullptr, &results[i]});
  }
  evaluate(assignments.data(), assignments.size(), site);
  return results;
}

}  // namespace weft::detail
