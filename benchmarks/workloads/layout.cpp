#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

template <class T>
auto transpose_add(const Tensor<T>& a, const Tensor<T>& b) {
  return a + transpose(b);
}

template <class T>
auto image_to_planes(const Tensor<std::uint8_t>& image, const Tensor<T>& mean, const Tensor<T>& deviation) {
  return moveaxis((astype<float>(image) / 255 - mean) / deviation, 2, 0);
}

template <class T>
auto planes_to_image(const Tensor<T>& planes) {
  return moveaxis(0.5 * planes + 0.5, 0, 2);
}

const Workloads registered = {
    {"transpose_add", in_either(transpose_add<float>, transpose_add<double>)},
    {"image_to_planes", in_either(image_to_planes<float>, image_to_planes<double>)},
    {"planes_to_image", in_either(planes_to_image<float>, planes_to_image<double>)},
};

}  // namespace
}  // namespace bench
