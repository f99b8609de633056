#include "benchmarks/peers/workload.hpp"

#include <algorithm>

namespace peers {

bool has_doubles(const Arrays& arrays) {
  return std::ranges::any_of(arrays, [](const auto& array) { return array.dtype() == weft::DType::Float64; });
}

Job job_of(const std::string& name, const Arrays& inputs) {
  for (const Workloads& group : {elementwise_workloads(), layout_workloads(), reduction_workloads(),
                                 stencil_workloads(), indexing_workloads(), contraction_workloads(), gpu_workloads()}) {
    if (const auto found = group.find(name.substr(0, name.find('.'))); found != group.end()) {
      return found->second(inputs);
    }
  }
  throw weft::Error("there is no such workload");
}

}  // namespace peers
