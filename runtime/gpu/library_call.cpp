#include "runtime/gpu/library_call.hpp"

#include <dlfcn.h>

#include <array>
#include <bit>
#include <utility>

#include <fmt/format.h>

#include <weft/error.hpp>

#include "core/process/lifetime.hpp"
#include "graph/attributes.hpp"

namespace weft::runtime::gpu {
namespace {

constexpr std::uint32_t alignment = 16;
constexpr std::uint64_t most_workspace_bytes = 32 << 20;  // What NVIDIA recommends for Hopper.

struct Library {
  Library() {
    void* file = dlopen("libcublasLt.so.13", RTLD_NOW | RTLD_LOCAL);
    if (file == nullptr) file = dlopen("libcublasLt.so.12", RTLD_NOW | RTLD_LOCAL);
    is_loaded = file != nullptr;
    const auto find = [&]<class Function>(Function*& function, const char* symbol) {
      function = is_loaded ? reinterpret_cast<Function*>(dlsym(file, symbol)) : nullptr;
      is_loaded = function != nullptr;
    };
#define WEFT_FIND(name, symbol, parameters) find(functions.name, #symbol);
    WEFT_CUBLAS_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  }

  /// Null if it cannot start, as when it is newer than the driver.
  Handle handle_for(const Gpu& gpu) {
    std::atomic<Handle>& handle = handles[gpu.device().index()];
    Handle made = nullptr;
    if (is_loaded && handle == nullptr && functions.create(&made) == success) handle = made;
    return handle;
  }

  cublas::Functions functions{};
  bool is_loaded;
  std::array<std::atomic<Handle>, most_gpus> handles{};
};

void require(int status) {
  if (status != success) throw DeviceError(fmt::format("cannot multiply matrices: cuBLASLt gives status {}", status));
}

cublas::Element element_of(DType dtype) {
  switch (dtype) {
    case DType::Float16: return cublas::float16;
    case DType::BFloat16: return cublas::bfloat16;
    case DType::Float64: return cublas::float64;
    case DType::Int8: return cublas::int8;
    case DType::Int32: return cublas::int32;
    default: return cublas::float32;
  }
}

/// That in which it adds.
DType sum_dtype(const LibraryProduct& product) {
  return is_half(product.matrices[2].dtype) ? DType::Float32 : product.matrices[2].dtype;
}

cublas::Compute compute_of(const LibraryProduct& product) {
  if (sum_dtype(product) == DType::Float32) return product.is_tf32 ? cublas::in_tf32 : cublas::in_float32;
  return sum_dtype(product) == DType::Float64 ? cublas::in_float64 : cublas::in_int32;
}

template <class T>
void set(int (*setter)(Handle, int, const void*, std::size_t), Handle object, int attribute, T value) {
  require(setter(object, attribute, &value, sizeof value));
}

}  // namespace

LibraryCall::LibraryCall(LibraryProduct product, const cublas::Functions& functions, Handle library)
    : product_(std::move(product)),
      functions_(functions),
      library_(library),
      description_(nullptr, functions.destroy_product) {
  Handle made = nullptr;
  require(functions.create_product(&made, compute_of(product_), element_of(sum_dtype(product_))));
  description_.reset(made);
  set(functions.set_product, made, cublas::transposes_left, int{product_.matrices[0].is_transposed});
  set(functions.set_product, made, cublas::transposes_right, int{product_.matrices[1].is_transposed});
  for (const LibraryProduct::Matrix& matrix : product_.matrices) {
    require(functions.create_layout(&made, element_of(matrix.dtype), static_cast<std::uint64_t>(matrix.run),
                                    static_cast<std::uint64_t>(matrix.runs), matrix.pitch));
    layouts_.push_back(Owned(made, functions.destroy_layout));
    set(functions.set_layout, made, cublas::batch_count, static_cast<std::int32_t>(product_.batch));
    set(functions.set_layout, made, cublas::batch_stride, matrix.batch_stride);
  }
}

bool LibraryCall::choose() {
  Handle made = nullptr;
  require(functions_.create_preferences(&made));
  const Owned preferences(made, functions_.destroy_preferences);
  set(functions_.set_preference, made, cublas::most_workspace, most_workspace_bytes);
  set(functions_.set_preference, made, cublas::allowed_reductions, std::uint32_t{cublas::in_compute_type});
  for (int matrix = 0; matrix < 4; ++matrix)
    set(functions_.set_preference, made, cublas::first_alignment + matrix, alignment);
  int found = 0;
  const int status = functions_.choose(library_, description_.get(), layouts_[0].get(), layouts_[1].get(),
                                       layouts_[2].get(), layouts_[2].get(), made, 1, &choice_, &found);
  return status == success && found == 1 && choice_.status == success;
}

std::unique_ptr<LibraryCall> LibraryCall::prepare(const LibraryProduct& product, const Gpu& gpu) {
  auto& library = immortal<Library>();
  Handle handle = library.handle_for(gpu);
  if (handle == nullptr) return nullptr;
  std::unique_ptr<LibraryCall> call(new LibraryCall(product, library.functions, handle));
  return call->choose() ? std::move(call) : nullptr;
}

bool LibraryCall::queue(const std::uint64_t* arguments, Address workspace, Handle stream) const {
  std::array<void*, 3> data{};
  for (std::size_t i = 0; const LibraryProduct::Matrix& matrix : product_.matrices) {
    auto offset = static_cast<std::uint64_t>(matrix.offset);
    for (const auto& [slot, stride] : matrix.starts) offset += arguments[slot] * static_cast<std::uint64_t>(stride);
    const Address address = arguments[matrix.slot] + offset * static_cast<std::uint64_t>(size_of(matrix.dtype));
    if (address % alignment != 0) return false;
    data[i++] = std::bit_cast<void*>(address);
  }
  const DType dtype = sum_dtype(product_);
  const std::uint64_t one = dtype == DType::Float32 ? bits_of(1.0F) : dtype == DType::Float64 ? bits_of(1.0) : 1;
  const std::uint64_t zero = 0;
  require(functions_.multiply(library_, description_.get(), &one, data[0], layouts_[0].get(), data[1],
                              layouts_[1].get(), &zero, data[2], layouts_[2].get(), data[2], layouts_[2].get(),
                              &choice_.algorithm, std::bit_cast<void*>(workspace), workspace_bytes(), stream));
  return true;
}

}  // namespace weft::runtime::gpu
