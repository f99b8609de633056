#include "benchmarks/workloads/workload.hpp"

#include <algorithm>

namespace bench {

bool has_doubles(const Arrays& arrays) {
  return std::ranges::any_of(arrays, [](const auto& array) { return array.dtype() == weft::DType::Float64; });
}

Job job_of(const std::string& name, const Arrays& inputs) {
  return Workloads::find(name.substr(0, name.find('.')))(inputs);
}

}  // namespace bench
