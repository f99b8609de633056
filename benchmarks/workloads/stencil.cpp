#include "benchmarks/workloads/windows.hpp"
#include "benchmarks/workloads/workload.hpp"

namespace bench {
namespace {

using namespace weft;

// Python's :-2, 1:-1 and 2:.
constexpr Slice before = slice(_, -2), middle = slice(1, -1), after = slice(2, _);

auto box3(const Expression auto& a) {
  const auto rows = a(before) + a(middle) + a(after);
  return rows(_, before) + rows(_, middle) + rows(_, after);
}

template <class T>
auto jacobi_2d(const Tensor<T>& a) {
  return 0.2 * (a(middle, middle) + a(middle, before) + a(middle, after) + a(before, middle) + a(after, middle));
}

template <class T>
auto harris(const Tensor<T>& image) {
  const auto across = image(_, after) - image(_, before);
  const auto down = image(after) - image(before);
  const auto gx = (across(before) + 2 * across(middle) + across(after)) / 12;
  const auto gy = (down(_, before) + 2 * down(_, middle) + down(_, after)) / 12;
  const auto xx = box3(gx * gx);
  const auto yy = box3(gy * gy);
  const auto xy = box3(gx * gy);
  return xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy);
}

template <class T>
auto jacobi_3d(const Tensor<T>& a) {
  const auto planes = a(before, middle, middle) + a(after, middle, middle);
  const auto rows = a(middle, before, middle) + a(middle, after, middle);
  return (planes + rows + a(middle, middle, before) + a(middle, middle, after)) / 6;
}

auto blur_picture(const Tensor<std::uint8_t>& picture, const Tensor<float>& taps) { return blur(picture, taps); }

auto convolve_planes(const Tensor<float>& x, const Tensor<float>& weights) { return convolution(x, weights); }

const Workloads registered = {
    {"jacobi_2d", in_either(jacobi_2d<float>, jacobi_2d<double>)},
    {"harris", in_either(harris<float>, harris<double>)},
    {"harris_grad", with_vjp(harris<float>)},
    {"jacobi_3d", in_either(jacobi_3d<float>, jacobi_3d<double>)},
    {"blur", with_formula(blur_picture)},
    {"convolution", with_formula(convolve_planes)},
};

}  // namespace
}  // namespace bench
