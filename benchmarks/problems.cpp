#include "benchmarks/problems.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <string_view>
#include <utility>

#include <fmt/format.h>
#include <weft/weft.hpp>

namespace bench {
namespace {

using Index = std::int64_t;

/// Gathers the buffers of one problem. They come from weft's allocator, so that its alignment and huge pages serve
/// every library alike.
class Buffers {
 public:
  template <class T = float>
  const T* normal(Index size) {
    return input<T>(size, std::normal_distribution<T>());
  }
  const float* uniform(Index size, float low, float high) {
    return input<float>(size, std::uniform_real_distribution(low, high));
  }

  /// An output whose element `i` should be close to `expected(i)`.
  template <class T = float, class Expected>
  T* output(Index size, Expected expected) {
    constexpr double tolerance = sizeof(T) == 4 ? 2e-5 : 1e-13;
    return checked_output<T>(size, [=](Index i, T value) {
      const auto [wanted, scale] = with_scale(expected(i));
      return std::abs(value - wanted) <= tolerance * scale;
    });
  }

  /// An output for whose elements `is_right(i, value)` should hold.
  template <class T, class IsRight>
  T* checked_output(Index size, IsRight is_right) {
    T* data = allocate<T>(size);
    outputs_.emplace_back(reinterpret_cast<const char*>(data), size * sizeof(T));
    spoilers_.emplace_back([=] { std::fill_n(data, size, std::numeric_limits<T>::lowest()); });
    checks_.emplace_back([=, output = checks_.size()] {
      for (Index i = 0; i < size; ++i) {
        if (!is_right(i, data[i])) return fmt::format("element {} of output {} is wrong: {}", i, output, data[i]);
      }
      return std::string();
    });
    return data;
  }

  template <class Work>
  Problem finish(const Work& work) const {
    return {[work](const Library& library) { return library.prepare(work); },
            [buffers = *this](const Kernel& kernel) { return buffers.check(kernel); },
            [buffers = *this] { return buffers.digest(); }, input_bytes_};
  }

 private:
  /// A reference may give the scale of the error it allows. By default that is absolute below 1, and relative above.
  static std::pair<double, double> with_scale(double value) { return {value, 1 + std::abs(value)}; }
  static std::pair<double, double> with_scale(std::pair<double, double> given) { return given; }

  template <class T>
  T* allocate(Index size) {
    const auto tensor = std::make_shared<weft::Tensor<T>>(weft::empty<T>({size}));
    owners_.push_back(tensor);
    return tensor->data();
  }

  template <class T, class Distribution>
  const T* input(Index size, Distribution distribution) {
    T* data = allocate<T>(size);
    std::mt19937 random(owners_.size());
    std::generate_n(data, size, [&] { return distribution(random); });
    input_bytes_ = std::max<Index>(input_bytes_, size * sizeof(T));
    return data;
  }

  [[nodiscard]] std::string check(const Kernel& kernel) const {
    for (const auto& spoil : spoilers_) spoil();
    kernel.run();
    for (const auto& check_output : checks_) {
      if (std::string fault = check_output(); !fault.empty()) return fault;
    }
    return {};
  }

  [[nodiscard]] std::uint64_t digest() const {
    std::uint64_t hash = 0;
    for (const std::string_view bytes : outputs_) hash = 31 * hash + std::hash<std::string_view>()(bytes);
    return hash >> 16;
  }

  std::vector<std::shared_ptr<void>> owners_;
  std::vector<std::string_view> outputs_;
  std::vector<std::function<void()>> spoilers_;
  std::vector<std::function<std::string()>> checks_;
  Index input_bytes_ = 0;
};

/// The sum of `term(row, element)` over each row of `x`.
template <class Term>
std::vector<double> row_sums(const float* x, Index rows, Index columns, Term term) {
  std::vector<double> sums(rows);
  for (Index i = 0; i < rows * columns; ++i) sums[i / columns] += term(i / columns, double{x[i]});
  return sums;
}

template <Index size>
Problem triad() {
  Buffers buffers;
  const float *a = buffers.normal(size), *b = buffers.normal(size), *c = buffers.normal(size);
  float* out = buffers.output(size, [=](Index i) { return 2.0 * a[i] + double{b[i]} * c[i]; });
  return buffers.finish(Triad{size, a, b, c, out});
}

Problem bias_gelu() {
  constexpr Index columns = BiasGelu::columns, size = BiasGelu::rows * columns;
  Buffers buffers;
  const float *input = buffers.normal(size), *bias = buffers.normal(columns);
  float* out = buffers.output(size, [=](Index i) {
    const double x = double{input[i]} + bias[i % columns];
    return 0.5 * x * (1 + std::tanh(0.7978845608028654 * (x + 0.044715 * x * x * x)));
  });
  return buffers.finish(BiasGelu{input, bias, out});
}

Problem adam() {
  constexpr Index size = Adam::size;
  Buffers buffers;
  const auto uniform = [&] { return buffers.uniform(size, 0.01f, 1); };
  const float *p = uniform(), *g = uniform(), *m = uniform(), *v = uniform();
  const auto next_m = [=](Index i) { return 0.9 * m[i] + 0.1 * g[i]; };
  const auto next_v = [=](Index i) { return 0.999 * v[i] + 0.001 * g[i] * g[i]; };
  const auto next_p = [=](Index i) {
    return std::pair(p[i] - 0.001 * next_m(i) / (std::sqrt(next_v(i)) + 1e-8), 0.01);  // The step itself is small.
  };
  return buffers.finish(
      Adam{p, g, m, v, buffers.output(size, next_p), buffers.output(size, next_m), buffers.output(size, next_v)});
}

Problem transpose_add() {
  constexpr Index side = TransposeAdd::side, size = side * side;
  Buffers buffers;
  const float *a = buffers.normal(size), *b = buffers.normal(size);
  float* out = buffers.output(size, [=](Index i) { return double{a[i]} + b[i % side * side + i / side]; });
  return buffers.finish(TransposeAdd{a, b, out});
}

Problem softmax() {
  constexpr Index rows = Softmax::rows, columns = Softmax::columns;
  Buffers buffers;
  const float* x = buffers.normal(rows * columns);
  const std::vector sums = row_sums(x, rows, columns, [](Index /*row*/, double value) { return std::exp(value); });
  float* out = buffers.output(rows * columns, [=](Index i) {
    const double share = std::exp(double{x[i]}) / sums[i / columns];
    return std::pair(share, share);
  });
  return buffers.finish(Softmax{x, out});
}

Problem layer_norm() {
  constexpr Index rows = LayerNorm::rows, columns = LayerNorm::columns;
  Buffers buffers;
  const float *x = buffers.normal(rows * columns), *gain = buffers.normal(columns), *bias = buffers.normal(columns);
  const std::vector means = row_sums(x, rows, columns, [](Index /*row*/, double value) { return value / columns; });
  const std::vector variances =
      row_sums(x, rows, columns, [&](Index row, double value) { return std::pow(value - means[row], 2) / columns; });
  float* out = buffers.output(rows * columns, [=](Index i) {
    const Index row = i / columns, column = i % columns;
    return (x[i] - means[row]) / std::sqrt(variances[row] + 1e-5) * gain[column] + bias[column];
  });
  return buffers.finish(LayerNorm{x, gain, bias, out});
}

Problem nearest_centroid() {
  constexpr Index point_count = NearestCentroid::point_count, centroid_count = NearestCentroid::centroid_count;
  Buffers buffers;
  const float *points = buffers.normal(point_count * 3), *centroids = buffers.normal(centroid_count * 3);
  const auto distance = [=](Index point, Index centroid) {
    double total = 0;
    for (Index axis = 0; axis < 3; ++axis) {
      total += std::pow(double{points[3 * point + axis]} - centroids[3 * centroid + axis], 2);
    }
    return total;
  };
  // Rounding may settle a near tie either way.
  auto* out = buffers.checked_output<Index>(point_count, [=](Index point, Index label) {
    if (label < 0 || label >= centroid_count) return false;
    for (Index other = 0; other < centroid_count; ++other) {
      if (distance(point, other) < distance(point, label) * (1 - 1e-6)) return false;
    }
    return true;
  });
  return buffers.finish(NearestCentroid{points, centroids, out});
}

Problem jacobi_2d() {
  constexpr Index side = Jacobi::side, inner = Jacobi::inner;
  Buffers buffers;
  const auto* a = buffers.normal<double>(side * side);
  auto* out = buffers.output<double>(inner * inner, [=](Index i) {
    const double* centre = a + (i / inner + 1) * side + i % inner + 1;
    return 0.2 * (centre[0] + centre[-1] + centre[1] + centre[-side] + centre[side]);
  });
  return buffers.finish(Jacobi{a, out});
}

}  // namespace

std::vector<Workload> workloads() {
  return {
      {"triad_64k", triad<(1 << 16)>},  {"triad_16m", triad<(1 << 24)>},
      {"bias_gelu", bias_gelu},         {"adam", adam},
      {"transpose_add", transpose_add}, {"softmax", softmax},
      {"layer_norm", layer_norm},       {"nearest_centroid", nearest_centroid},
      {"jacobi_2d", jacobi_2d},
  };
}

}  // namespace bench
