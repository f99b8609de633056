#pragma once

// What the C++ rivals get of a workload: weft's own inputs and outputs, row-major and allocated beforehand. The extents
// are constants here, as they are in a specialised kernel, and are checked against those of workloads.py.

#include <cstddef>
#include <cstdint>
#include <vector>

#include "benchmarks/registry.hpp"

namespace bench {

/// Hands out the inputs and then the outputs.
struct Buffers {
  struct Buffer {
    void* data;
    std::int64_t size, bytes;
  };

  template <class T = float>
  T* next(std::int64_t size) {
    const Buffer& buffer = all.at(taken++);
    if (buffer.size != size || buffer.bytes != size * std::int64_t{sizeof(T)}) {
      throw std::runtime_error("buffer " + std::to_string(taken - 1) + " has not the size that rival.hpp gives it");
    }
    return static_cast<T*>(buffer.data);
  }

  std::vector<Buffer> all;
  std::size_t taken = 0;
};

/// Under the names WORKLOAD/LIBRARY.
using Rivals = Registry<std::function<Call(Buffers)>>;

/// `Work` is one of the structs below.
template <class Work>
auto rival(void (*run)(Work)) {
  return [run](Buffers buffers) -> Call { return [run, work = Work{&buffers}] { run(work); }; };
}

/// As many as weft has.
int rival_threads();

struct Triad {
  Buffers* from;
  std::int64_t size = from->all.at(0).size;
  const float *a = from->next(size), *b = from->next(size), *c = from->next(size);
  float* out = from->next(size);
};

struct BiasGelu {
  static constexpr std::int64_t rows = 1024, columns = 3072;
  Buffers* from;
  const float *x = from->next(rows * columns), *bias = from->next(columns);
  float* out = from->next(rows * columns);
};

struct Adam {
  static constexpr std::int64_t size = 1 << 22;
  Buffers* from;
  const float *p = from->next(size), *g = from->next(size), *m = from->next(size), *v = from->next(size);
  float *next_p = from->next(size), *next_m = from->next(size), *next_v = from->next(size);
};

struct TransposeAdd {
  static constexpr std::int64_t side = 2048;
  Buffers* from;
  const float *a = from->next(side * side), *b = from->next(side * side);
  float* out = from->next(side * side);
};

struct Softmax {
  static constexpr std::int64_t rows = 4096, columns = 1024;
  Buffers* from;
  const float* x = from->next(rows * columns);
  float* out = from->next(rows * columns);
};

struct LayerNorm {
  static constexpr std::int64_t rows = 4096, columns = 768;
  Buffers* from;
  const float *x = from->next(rows * columns), *gain = from->next(columns), *bias = from->next(columns);
  float* out = from->next(rows * columns);
};

struct NearestCentroid {
  static constexpr std::int64_t point_count = 100'000, centroid_count = 64;
  Buffers* from;
  const float *points = from->next(point_count * 3), *centroids = from->next(centroid_count * 3);
  std::int64_t* out = from->next<std::int64_t>(point_count);
};

struct Jacobi {
  static constexpr std::int64_t side = 2048, inner = side - 2;
  Buffers* from;
  const double* a = from->next<double>(side * side);
  double* out = from->next<double>(inner * inner);
};

}  // namespace bench
