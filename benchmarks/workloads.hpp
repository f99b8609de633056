#pragma once

// The workloads' buffers. Every library reads and writes the same ones: row-major, and allocated beforehand.

#include <cstdint>

namespace bench {

/// 2a + bc.
struct Triad {
  std::int64_t size;
  const float *a, *b, *c;
  float* out;
};

/// The tanh form of GELU, of x + bias.
struct BiasGelu {
  static constexpr std::int64_t rows = 1024, columns = 3072;
  const float *x, *bias;
  float* out;
};

/// One step of the optimiser: parameters `p`, gradients `g`, and the moments `m` and `v`.
struct Adam {
  static constexpr std::int64_t size = 1 << 22;
  const float *p, *g, *m, *v;
  float *next_p, *next_m, *next_v;
};

/// a + transpose(b).
struct TransposeAdd {
  static constexpr std::int64_t side = 2048;
  const float *a, *b;
  float* out;
};

/// Along each row.
struct Softmax {
  static constexpr std::int64_t rows = 4096, columns = 1024;
  const float* x;
  float* out;
};

/// Along each row.
struct LayerNorm {
  static constexpr std::int64_t rows = 4096, columns = 768;
  const float *x, *gain, *bias;
  float* out;
};

/// The index of the centroid that is closest to each point, in three dimensions.
struct NearestCentroid {
  static constexpr std::int64_t point_count = 100'000, centroid_count = 64;
  const float *points, *centroids;
  std::int64_t* out;
};

/// The five-point average of each interior element.
struct Jacobi {
  static constexpr std::int64_t side = 2048, inner = side - 2;
  const double* a;
  double* out;
};

}  // namespace bench
