#pragma once

// The benchmarks' workloads, for tests of their plans. A program that includes this links bench_workloads.

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "benchmarks/workloads/workload.hpp"

namespace weft::testing {

struct Input {
  Shape shape;  ///< A negative extent is one that the small size has a share of.
  DType dtype = DType::Float32;
  std::int64_t trimmed = 0;  ///< From each extent.
};

struct Workload {
  std::string name;
  std::vector<Input> inputs;
  int kernels = 1;  ///< On a GPU.
  /// The least share of the bytes that a GPU moves that are wanted. Where it is low, the rest of each sector is wanted
  /// by a neighbouring load or block: a row has 3 or 6 elements, or is shifted, or is of bytes.
  double efficiency = 0.9;
};

// The shapes of benchmarks/workloads.py.
inline std::vector<Workload> workloads() {
  using enum DType;
  const auto times = [](std::size_t count, const Input& input) { return std::vector(count, input); };
  const Input rows{{-4096, 1024}};
  const Input wide{{-1024, 3072}};
  const Input tokens{{-4096, 768}};
  const Input image{{-1536, 2560}};
  const Input head{{12, -1024, 64}};
  const std::vector<Input> logits = {{{-256, 32000}}, {{-256, 1}, Int64}};
  return {
      {"triad_16", times(3, {{16}})},
      {"triad_64k", times(3, {{-65536}})},
      {"triad_16m", times(3, {{-(1 << 24)}})},
      {"bias_gelu", {wide, {{3072}}}},
      {"black_scholes", times(3, {{-(1 << 20)}, Float64})},
      {"haversine", times(4, {{-(1 << 20)}, Float64})},
      {"adam", times(4, {{-(1 << 22)}})},
      {"transpose_add", times(2, {{-2048, -2048}})},
      {"image_to_planes", {{{-1080, 1920, 3}, UInt8}, {{3}}, {{3}}}, 1, 0.3},
      {"softmax", {rows}},
      {"layer_norm", {tokens, {{768}}, {{768}}}},
      {"standardize_columns", {{{-16384, 256}}}, 3},
      {"nearest_centroid", {{{-100000, 3}}, {{64, 3}}}, 1, 0.3},
      {"nbody", {{{-2048, 3}}, {{-2048}}}, 1, 0.25},
      {"cross_entropy", logits},
      {"masked_mean", {rows, {{-4096, 1024}, Bool}}, 1, 0.6},
      {"jacobi_2d", {{{-2048, 2048}, Float64}}},
      {"harris", {image}, 1, 0.8},
      {"embedding_mean", {{{-50000, 64}}, {{-4096, 32}, Int64}}},
      {"running_return", {{{-1024, 4096}}}},
      {"matmul_1024", times(2, {{-1024, -1024}})},
      {"dense_gelu", {{{-256, 768}}, {{768, -3072}}, {{-3072}}}},
      {"covariance_update", times(3, {{-20000, 6, 6}}), 1, 0.25},
      {"attention", times(3, head)},
      {"bias_gelu_grad", {wide, {{3072}}, wide}},
      {"softmax_grad", times(2, rows)},
      {"layer_norm_grad", {tokens, {{768}}, {{768}}, tokens}, 2},
      {"cross_entropy_grad", logits},
      {"nbody_grad", {{{-2048, 3}}, {{-2048}}, {{-2048, 3}}}, 1, 0.3},
      {"harris_grad", {image, {image.shape, Float32, 4}}, 2, 0.7},
      {"dense_gelu_grad", {{{-256, 768}}, {{768, -3072}}, {{-3072}}, {{-256, -3072}}}, 4},
      {"attention_grad", times(4, head), 4},
  };
}

inline Shape shape_of(const Input& input, bool is_small) {
  Shape shape = input.shape;
  for (std::int64_t& extent : shape) {
    if (extent < 0) extent = is_small ? static_cast<std::int64_t>(std::sqrt(-extent)) + 1 : -extent;
    extent -= input.trimmed;
  }
  return shape;
}

}  // namespace weft::testing
