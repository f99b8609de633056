// The workloads as tuned loops, for -O3 -march=native -ffast-math and OpenMP. With those flags, exp becomes a
// call to its vector form in glibc's libmvec. Extents are constants, as they are in a specialised kernel.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>

#include "benchmarks/rivals/rival.hpp"

namespace bench {
namespace {

using Index = std::int64_t;

void run(const Triad work) {
#pragma omp parallel for simd num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.size; ++i) work.out[i] = 2 * work.a[i] + work.b[i] * work.c[i];
}

void run(const BiasGelu work) {
#pragma omp parallel for num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.rows; ++i) {
#pragma omp simd
    for (Index j = 0; j < work.columns; ++j) {
      const float x = work.x[i * work.columns + j] + work.bias[j];
      const float inner = 0.7978845608028654f * (x + 0.044715f * x * x * x);
      // (1 + tanh(y)) / 2 is 1 / (1 + exp(-2y)), and libmvec's exp is the faster.
      work.out[i * work.columns + j] = x / (1 + std::exp(-2 * inner));
    }
  }
}

void run(const Adam work) {
#pragma omp parallel for simd num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.size; ++i) {
    const float g = work.g[i];
    const float m = 0.9f * work.m[i] + 0.1f * g;
    const float v = 0.999f * work.v[i] + 0.001f * g * g;
    work.next_p[i] = work.p[i] - 0.001f * m / (std::sqrt(v) + 1e-8f);
    work.next_m[i] = m;
    work.next_v[i] = v;
  }
}

/// Transposes a block of 8 by 8 in registers.
void transpose_block(const float* from, Index from_stride, float* to, Index to_stride) {
  using Vector [[gnu::vector_size(32)]] = float;
  Vector rows[8], pairs[8], quads[8];
  for (int i = 0; i < 8; ++i) std::memcpy(&rows[i], from + i * from_stride, sizeof(Vector));
  for (int i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
  for (int i = 0; i < 8; i += 2) {
    const int first = i / 4 * 4 + i % 4 / 2;
    quads[i] = __builtin_shufflevector(pairs[first], pairs[first + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    quads[i + 1] = __builtin_shufflevector(pairs[first], pairs[first + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
  for (int i = 0; i < 4; ++i) {
    const Vector low = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    const Vector high = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    std::memcpy(to + i * to_stride, &low, sizeof(Vector));
    std::memcpy(to + (i + 4) * to_stride, &high, sizeof(Vector));
  }
}

void run(const TransposeAdd work) {
  constexpr Index side = TransposeAdd::side, height = 64, width = 64;
  static_assert(side % height == 0 && side % width == 0);
#pragma omp parallel for collapse(2) num_threads(rival_threads()) firstprivate(work)
  for (Index top = 0; top < side; top += height) {
    for (Index left = 0; left < side; left += width) {
      // Padded, so that its rows fall into different cache sets.
      alignas(64) float tile[height][width + 16];
      for (Index j = 0; j < width; j += 8) {
        for (Index i = 0; i < height; i += 8) {
          transpose_block(&work.b[(left + j) * side + top + i], side, &tile[i][j], width + 16);
        }
      }
      for (Index i = 0; i < height; ++i) {
        const Index start = (top + i) * side + left;
#pragma omp simd
        for (Index j = 0; j < width; ++j) work.out[start + j] = work.a[start + j] + tile[i][j];
      }
    }
  }
}

/// Folds `term(0)` to `term(count - 1)` in several vectors at once. The compiler would keep just one, and wait on it.
template <Index count, class Term, class Combine>
float fold(const Term& term, const Combine& combine) {
  constexpr Index lanes = 32;
  static_assert(count % lanes == 0);
  float partial[lanes];
  for (Index lane = 0; lane < lanes; ++lane) partial[lane] = term(lane);
  for (Index j = lanes; j < count; j += lanes) {
#pragma omp simd
    for (Index lane = 0; lane < lanes; ++lane) partial[lane] = combine(partial[lane], term(j + lane));
  }
  float result = combine(partial[0], partial[1]);
  for (Index lane = 2; lane < lanes; ++lane) result = combine(result, partial[lane]);
  return result;
}

void run(const Softmax work) {
  constexpr Index columns = Softmax::columns;
#pragma omp parallel for num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.rows; ++i) {
    const float* __restrict x = work.x + i * columns;
    float* __restrict out = work.out + i * columns;
    const float top = fold<columns>([&](Index j) { return x[j]; }, [](float a, float b) { return a > b ? a : b; });
#pragma omp simd
    for (Index j = 0; j < columns; ++j) out[j] = std::exp(x[j] - top);
    const float scale = 1 / fold<columns>([&](Index j) { return out[j]; }, std::plus());
    for (Index j = 0; j < columns; ++j) out[j] *= scale;
  }
}

void run(const LayerNorm work) {
  constexpr Index columns = LayerNorm::columns;
#pragma omp parallel for num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.rows; ++i) {
    const float* x = work.x + i * columns;
    const float mean = fold<columns>([&](Index j) { return x[j]; }, std::plus()) / columns;
    const float squares = fold<columns>([&](Index j) { return (x[j] - mean) * (x[j] - mean); }, std::plus());
    const float scale = 1 / std::sqrt(squares / columns + 1e-5f);
#pragma omp simd
    for (Index j = 0; j < columns; ++j) work.out[i * columns + j] = (x[j] - mean) * scale * work.gain[j] + work.bias[j];
  }
}

void run(const NearestCentroid work) {
  // Each lane is a point.
  constexpr Index block = 32;
  static_assert(NearestCentroid::point_count % block == 0);
#pragma omp parallel for num_threads(rival_threads()) firstprivate(work)
  for (Index first = 0; first < work.point_count; first += block) {
    alignas(64) float x[block], y[block], z[block], best[block];
    alignas(64) int label[block];
    for (Index i = 0; i < block; ++i) {
      const float* point = work.points + 3 * (first + i);
      x[i] = point[0];
      y[i] = point[1];
      z[i] = point[2];
      best[i] = std::numeric_limits<float>::max();
      label[i] = 0;
    }
    for (int k = 0; k < work.centroid_count; ++k) {
      const float* centroid = work.centroids + 3 * k;
#pragma omp simd
      for (Index i = 0; i < block; ++i) {
        const float dx = x[i] - centroid[0], dy = y[i] - centroid[1], dz = z[i] - centroid[2];
        const float distance = dx * dx + dy * dy + dz * dz;
        // Labels only grow. Written as a choice between k and label[i], this would become a slow masked store.
        label[i] = std::max(label[i], k & -static_cast<int>(distance < best[i]));
        best[i] = std::min(best[i], distance);
      }
    }
    std::copy_n(label, block, work.out + first);
  }
}

void run(const Jacobi work) {
#pragma omp parallel for num_threads(rival_threads()) firstprivate(work)
  for (Index i = 0; i < work.inner; ++i) {
    const double* centre = work.a + (i + 1) * work.side + 1;
    double* out = work.out + i * work.inner;
#pragma omp simd
    for (Index j = 0; j < work.inner; ++j) {
      out[j] = 0.2 * (centre[j] + centre[j - 1] + centre[j + 1] + centre[j - work.side] + centre[j + work.side]);
    }
  }
}

const Rivals registered = {
    {"triad_64k/hand", rival<Triad>(run)},
    {"triad_16m/hand", rival<Triad>(run)},
    {"bias_gelu/hand", rival<BiasGelu>(run)},
    {"adam/hand", rival<Adam>(run)},
    {"transpose_add/hand", rival<TransposeAdd>(run)},
    {"softmax/hand", rival<Softmax>(run)},
    {"layer_norm/hand", rival<LayerNorm>(run)},
    {"nearest_centroid/hand", rival<NearestCentroid>(run)},
    {"jacobi_2d/hand", rival<Jacobi>(run)},
};

}  // namespace
}  // namespace bench
