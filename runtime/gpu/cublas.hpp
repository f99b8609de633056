#pragma once

// The part of cuBLASLt that weft uses. It is loaded at run time, where it is installed.
// tests/runtime/gpu/driver_test.cpp compares these declarations with cublasLt.h.

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/devices/driver.hpp"

namespace weft::runtime::gpu::cublas {

// NOLINTBEGIN(performance-enum-size)
enum Element : int { float32 = 0, float64 = 1, float16 = 2, int8 = 3, int32 = 10, bfloat16 = 14 };
enum Compute : int { in_float32 = 68, in_float64 = 70, in_int32 = 72, in_tf32 = 77 };
enum ProductAttribute : int { transposes_left = 3, transposes_right = 4 };
enum LayoutAttribute : int { batch_count = 5, batch_stride = 6 };
/// The alignments of the four matrices follow each other.
enum Preference : int { most_workspace = 1, allowed_reductions = 3, first_alignment = 5 };
enum Reduction : int { in_compute_type = 2 };
// NOLINTEND(performance-enum-size)

struct Choice {
  std::array<std::uint64_t, 8> algorithm;
  std::size_t workspace_bytes;
  int status;
  float waves;
  std::array<int, 4> reserved;
};

// As in driver.hpp.
// clang-format off
#define WEFT_CUBLAS_FUNCTIONS(ROW) \
  ROW(create, cublasLtCreate, (Handle* library)) \
  ROW(create_product, cublasLtMatmulDescCreate, (Handle* product, int compute, int scale)) \
  ROW(set_product, cublasLtMatmulDescSetAttribute, (Handle product, int attribute, const void* value, \
                                                    std::size_t bytes)) \
  ROW(destroy_product, cublasLtMatmulDescDestroy, (Handle product)) \
  ROW(create_layout, cublasLtMatrixLayoutCreate, (Handle* layout, int element, std::uint64_t rows, \
                                                  std::uint64_t columns, std::int64_t pitch)) \
  ROW(set_layout, cublasLtMatrixLayoutSetAttribute, (Handle layout, int attribute, const void* value, \
                                                     std::size_t bytes)) \
  ROW(destroy_layout, cublasLtMatrixLayoutDestroy, (Handle layout)) \
  ROW(create_preferences, cublasLtMatmulPreferenceCreate, (Handle* preferences)) \
  ROW(set_preference, cublasLtMatmulPreferenceSetAttribute, (Handle preferences, int attribute, const void* value, \
                                                             std::size_t bytes)) \
  ROW(destroy_preferences, cublasLtMatmulPreferenceDestroy, (Handle preferences)) \
  ROW(choose, cublasLtMatmulAlgoGetHeuristic, (Handle library, Handle product, Handle a, Handle b, Handle c, Handle d, \
                                               Handle preferences, int wanted, void* choices, int* found)) \
  ROW(multiply, cublasLtMatmul, (Handle library, Handle product, const void* alpha, const void* a, Handle a_layout, \
                                 const void* b, Handle b_layout, const void* beta, const void* c, Handle c_layout, \
                                 void* d, Handle d_layout, const void* algorithm, void* workspace, \
                                 std::size_t workspace_bytes, Handle stream))
// clang-format on

struct Functions {
#define WEFT_MEMBER(name, symbol, parameters) int(*name) parameters;  // NOLINT(bugprone-macro-parentheses)
  WEFT_CUBLAS_FUNCTIONS(WEFT_MEMBER)
#undef WEFT_MEMBER
};

}  // namespace weft::runtime::gpu::cublas
