#pragma once

// The part of CUDA's driver API that weft uses. The driver is loaded at run time, so a build needs no toolkit.
// tests/runtime/gpu/driver_test.cpp compares these declarations with cuda.h, where that is installed.

#include <cstddef>
#include <cstdint>

namespace weft::runtime::gpu {

using Address = std::uint64_t;
/// A context, a stream, a module, a function, an event or a graph.
using Handle = void*;

// NOLINTBEGIN(performance-enum-size)
enum Status : int { success = 0, out_of_memory = 2, not_ready = 600 };

enum Attribute : int {
  clock_kilohertz = 13,
  multiprocessor_count = 16,
  l2_cache_bytes = 38,
  capability_major = 75,
  capability_minor = 76,
  most_shared_bytes_of_a_block = 97,
};

enum JitOption : int { error_log = 5, error_log_bytes = 6 };
enum FunctionAttribute : int { most_dynamic_shared_bytes = 8 };
enum StreamFlag : unsigned { apart_from_default_stream = 1 };
enum CaptureMode : int { relaxed_capture = 2 };
enum EventFlag : unsigned { without_timing = 2 };
enum PinnedFlag : unsigned { mapped_for_gpu = 2 };
// NOLINTEND(performance-enum-size)

inline constexpr int shared_bytes_without_asking = 48 << 10;

/// CUDA 12.1, the first to read PTX 8.1.
inline constexpr int oldest_driver = 12010;

// Each function: its name here, its symbol, and its parameters. All return a Status.
// clang-format off
#define WEFT_DRIVER_FUNCTIONS(ROW) \
  ROW(initialize, cuInit, (unsigned flags)) \
  ROW(get_version, cuDriverGetVersion, (int* version)) \
  ROW(get_error_name, cuGetErrorName, (int status, const char** name)) \
  ROW(get_error_text, cuGetErrorString, (int status, const char** text)) \
  ROW(count_devices, cuDeviceGetCount, (int* count)) \
  ROW(get_device, cuDeviceGet, (int* device, int index)) \
  ROW(get_attribute, cuDeviceGetAttribute, (int* value, int attribute, int device)) \
  ROW(retain_context, cuDevicePrimaryCtxRetain, (Handle* context, int device)) \
  ROW(push_context, cuCtxPushCurrent_v2, (Handle context)) \
  ROW(pop_context, cuCtxPopCurrent_v2, (Handle* context)) \
  ROW(create_stream, cuStreamCreate, (Handle* stream, unsigned flags)) \
  ROW(destroy_stream, cuStreamDestroy_v2, (Handle stream)) \
  ROW(wait_for_stream, cuStreamSynchronize, (Handle stream)) \
  ROW(create_event, cuEventCreate, (Handle* event, unsigned flags)) \
  ROW(destroy_event, cuEventDestroy_v2, (Handle event)) \
  ROW(record_event, cuEventRecord, (Handle event, Handle stream)) \
  ROW(query_event, cuEventQuery, (Handle event)) \
  ROW(wait_for_event, cuEventSynchronize, (Handle event)) \
  ROW(begin_capture, cuStreamBeginCapture_v2, (Handle stream, int mode)) \
  ROW(end_capture, cuStreamEndCapture, (Handle stream, Handle* graph)) \
  ROW(destroy_graph, cuGraphDestroy, (Handle graph)) \
  ROW(instantiate_graph, cuGraphInstantiateWithFlags, (Handle* instance, Handle graph, unsigned long long flags)) \
  ROW(destroy_instance, cuGraphExecDestroy, (Handle instance)) \
  ROW(launch_graph, cuGraphLaunch, (Handle instance, Handle stream)) \
  ROW(allocate_pinned, cuMemHostAlloc, (void** data, std::size_t bytes, unsigned flags)) \
  ROW(free_pinned, cuMemFreeHost, (void* data)) \
  ROW(allocate, cuMemAlloc_v2, (Address* address, std::size_t bytes)) \
  ROW(free, cuMemFree_v2, (Address address)) \
  ROW(upload, cuMemcpyHtoDAsync_v2, (Address to, const void* from, std::size_t bytes, Handle stream)) \
  ROW(download, cuMemcpyDtoHAsync_v2, (void* to, Address from, std::size_t bytes, Handle stream)) \
  ROW(copy, cuMemcpyDtoDAsync_v2, (Address to, Address from, std::size_t bytes, Handle stream)) \
  ROW(set_bytes, cuMemsetD8Async, (Address to, unsigned char value, std::size_t count, Handle stream)) \
  ROW(set_rows_of_bytes, cuMemsetD2D8Async, (Address to, std::size_t pitch, unsigned char value, std::size_t width, \
                                             std::size_t rows, Handle stream)) \
  ROW(load_module, cuModuleLoadDataEx, (Handle* module, const void* image, unsigned option_count, int* options, \
                                        void** values)) \
  ROW(unload_module, cuModuleUnload, (Handle module)) \
  ROW(get_function, cuModuleGetFunction, (Handle* function, Handle module, const char* name)) \
  ROW(set_function_attribute, cuFuncSetAttribute, (Handle function, int attribute, int value)) \
  ROW(launch, cuLaunchKernel, (Handle function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z, \
                               unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, \
                               Handle stream, void** parameters, void** extra))
// clang-format on

struct Driver {
#define WEFT_MEMBER(name, symbol, parameters) int(*name) parameters;  // NOLINT(bugprone-macro-parentheses)
  WEFT_DRIVER_FUNCTIONS(WEFT_MEMBER)
#undef WEFT_MEMBER
};

/// Loads and initialises it at the first call. Throws DeviceError, which says why, if it cannot be used.
[[nodiscard]] const Driver& driver();

/// Throws DeviceError unless the status is success. `action` completes "cannot ...".
void check(int status, const char* action);

}  // namespace weft::runtime::gpu
