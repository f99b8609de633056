#pragma once

// The part of cuFFT that weft uses. It is loaded at run time, where it is installed.
// tests/science/simulated_libraries_test.cpp compares these declarations with cufft.h.

#include <cstddef>

namespace weft::fft::cufft {

// NOLINTBEGIN(performance-enum-size)
enum Type : int { r2c = 0x2a, c2r = 0x2c, c2c = 0x29, d2z = 0x6a, z2d = 0x6c, z2z = 0x69 };
enum Sign : int { forward = -1, backward = 1 };
// NOLINTEND(performance-enum-size)

// As in core/devices/driver.hpp, whose `success` and `out_of_memory` have the same numbers here.
// clang-format off
#define WEFT_CUFFT_FUNCTIONS(ROW) \
  ROW(create, cufftCreate, (int* plan)) \
  ROW(destroy, cufftDestroy, (int plan)) \
  ROW(set_allocation, cufftSetAutoAllocation, (int plan, int is_automatic)) \
  ROW(make_plan, cufftMakePlanMany64, (int plan, int rank, long long* lengths, long long* input_extents, \
                                       long long input_stride, long long input_distance, long long* output_extents, \
                                       long long output_stride, long long output_distance, int type, long long batch, \
                                       std::size_t* workspace_bytes)) \
  ROW(set_stream, cufftSetStream, (int plan, void* stream)) \
  ROW(set_workspace, cufftSetWorkArea, (int plan, void* workspace)) \
  ROW(run_c2c, cufftExecC2C, (int plan, void* input, void* output, int sign)) \
  ROW(run_z2z, cufftExecZ2Z, (int plan, void* input, void* output, int sign)) \
  ROW(run_r2c, cufftExecR2C, (int plan, void* input, void* output)) \
  ROW(run_d2z, cufftExecD2Z, (int plan, void* input, void* output)) \
  ROW(run_c2r, cufftExecC2R, (int plan, void* input, void* output)) \
  ROW(run_z2d, cufftExecZ2D, (int plan, void* input, void* output))
// clang-format on

struct Functions {
#define WEFT_MEMBER(name, symbol, parameters) int(*name) parameters;  // NOLINT(bugprone-macro-parentheses)
  WEFT_CUFFT_FUNCTIONS(WEFT_MEMBER)
#undef WEFT_MEMBER
};

}  // namespace weft::fft::cufft
