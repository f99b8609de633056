#include <cstring>
#include <span>
#include <utility>

#include <fmt/format.h>

#include <weft/dlpack.hpp>
#include <weft/error.hpp>

#include "core/devices/gpu.hpp"
#include "core/devices/process_group.hpp"
#include "core/storage/borrow.hpp"
#include "frontend/tensor/dlpack_versioned.hpp"
#include "runtime/dispatch/transfer.hpp"

namespace weft {
namespace {

using detail::NodeRef;

/// kDLBool, which headers before DLPack 0.8 lack.
constexpr std::uint8_t bool_code = 6;

std::uint8_t code_of(DType dtype) {
  if (dtype == DType::Bool) return bool_code;
  if (is_integer(dtype)) return is_signed(dtype) ? kDLInt : kDLUInt;
  if (is_complex(dtype)) return kDLComplex;
  return dtype == DType::BFloat16 ? kDLBfloat : kDLFloat;
}

DType dtype_for(DLDataType type) {
  if (type.lanes != 1) throw TypeError(fmt::format("from_dlpack: the elements have {} lanes, not one", type.lanes));
  for (std::size_t i = 0; i < std::size(detail::dtype_table); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (code_of(dtype) == type.code && 8 * size_of(dtype) == type.bits) return dtype;
  }
  throw TypeError(fmt::format("from_dlpack: weft has no dtype of type code {} and {} bits", type.code, type.bits));
}

Device device_for(const DLDevice& device) {
  // Later versions of DLPack have devices beyond the range of this one's enum.
  std::int32_t type = 0;
  std::memcpy(&type, &device.device_type, sizeof type);
  // The host reaches pinned and managed memory by its address.
  if (type == kDLCPU || type == kDLCUDAHost || type == kDLROCMHost || type == kDLCUDAManaged) return Device::cpu();
  if (type == kDLCUDA) return runtime::gpu::Gpu::of(Device::cuda(device.device_id)).device();
  throw DeviceError(
      fmt::format("from_dlpack: the tensor is on a device of type {}, not on the CPU or a CUDA GPU", type));
}

std::size_t rank_of(const DLTensor& tensor) {
  if (tensor.ndim < 0 || tensor.ndim > max_rank) {
    throw ShapeError(fmt::format("from_dlpack: rank {} is outside the limits of 0 and {}", tensor.ndim, max_rank));
  }
  if (tensor.ndim > 0 && tensor.shape == nullptr) throw ShapeError("from_dlpack: the shape is null");
  return static_cast<std::size_t>(tensor.ndim);
}

template <class Managed>
void call_deleter(void* context) {
  auto* const managed = static_cast<Managed*>(context);
  if (managed->deleter != nullptr) managed->deleter(managed);
}

/// The owner may reuse the memory at once, on any stream.
template <class Managed>
void wait_and_call_deleter(void* context) {
  try {
    synchronize(Device::cuda(static_cast<Managed*>(context)->dl_tensor.device.device_id));
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): no work is left running then.
  }
  call_deleter<Managed>(context);
}

template <class Managed>
runtime::Deleter deleter_of(Managed* managed) {
  return {device_for(managed->dl_tensor.device).is_cpu() ? call_deleter<Managed> : wait_and_call_deleter<Managed>,
          managed};
}

/// If this throws, it does not call the deleter.
NodeRef share(const DLTensor& tensor, runtime::Deleter deleter) {
  const Device device = device_for(tensor.device);
  const DType dtype = dtype_for(tensor.dtype);
  const std::size_t rank = rank_of(tensor);
  const bool has_strides = tensor.strides != nullptr;
  const Shape shape = std::span(tensor.shape, rank);
  const Strides strides = std::span(tensor.strides, has_strides ? rank : 0);
  void* const data = tensor.data != nullptr ? static_cast<std::byte*>(tensor.data) + tensor.byte_offset : nullptr;
  detail::LayoutRef layout =
      runtime::foreign_layout("from_dlpack", dtype, data, shape, has_strides ? &strides : nullptr);
  return runtime::placed(runtime::foreign_node(dtype, std::move(layout), nullptr, deleter), device,
                         std::bit_cast<std::uint64_t>(data));
}

NodeRef copy_of(const DLTensor& tensor, detail::Site site) {
  const NodeRef borrowed = share(tensor, {[](void* /*context*/) {}, nullptr});
  NodeRef copy = runtime::allocate_on(device_of(*borrowed), borrowed->dtype, *borrowed->layout);
  runtime::copy_in_order(*borrowed, *copy, site);
  return copy;
}

/// The receiver may write to the shape and strides, so they are copies.
template <class Managed>
struct Exported {
  NodeRef node;
  Shape shape = node->layout->shape;
  Strides strides = node->layout->strides;
  Managed managed{};
};

template <class Managed>
Managed* export_as(NodeRef node, detail::Site site) {
  runtime::refuse_group(device_of(*node), "to_dlpack");
  if (!runtime::is_stored(*node)) node = evaluate_as(node->dtype, node, site);
  const DLDataType type{code_of(node->dtype), static_cast<std::uint8_t>(8 * size_of(node->dtype)), 1};
  void* const data = std::bit_cast<void*>(runtime::address_of(*node));
  const Device device = device_of(*node);
  synchronize(device);
  auto* const exported = new Exported<Managed>{std::move(node)};
  Managed& managed = exported->managed;
  managed.dl_tensor = {data,
                       {device.is_cpu() ? kDLCPU : kDLCUDA, device.index()},
                       static_cast<int>(exported->shape.size()),
                       type,
                       exported->shape.begin(),
                       exported->strides.begin(),
                       0};
  managed.manager_ctx = exported;
  managed.deleter = [](Managed* self) { delete static_cast<Exported<Managed>*>(self->manager_ctx); };
  return &managed;
}

}  // namespace

DLManagedTensor* detail::export_node(NodeRef node, Site site) {
  return export_as<DLManagedTensor>(std::move(node), site);
}

DLManagedTensorVersioned* detail::export_versioned(NodeRef node, bool is_read_only, Site site) {
  const bool is_shared = runtime::is_stored(*node);
  auto* const managed = export_as<DLManagedTensorVersioned>(std::move(node), site);
  managed->version = {1, 0};
  if (!is_shared) managed->flags = runtime::dlpack_is_copied;
  if (is_shared && is_read_only) managed->flags = runtime::dlpack_read_only;
  return managed;
}

NodeRef detail::import_versioned(DLManagedTensorVersioned* managed, const DType* dtype, bool is_writable, Site site) {
  if (managed == nullptr) throw Error("from_dlpack: the tensor is null");
  // Another major version may have other fields.
  if (managed->version.major != 1) {
    throw Error(fmt::format("from_dlpack: the tensor is of DLPack {}.{}, and weft reads version 1",
                            managed->version.major, managed->version.minor));
  }
  if (const DType held = dtype_for(managed->dl_tensor.dtype); dtype != nullptr && held != *dtype)
    throw TypeError(fmt::format("from_dlpack: the tensor holds {}, not {}", name_of(held), name_of(*dtype)));
  const runtime::Deleter deleter = deleter_of(managed);
  if (!is_writable || (managed->flags & runtime::dlpack_read_only) == 0) return share(managed->dl_tensor, deleter);
  NodeRef copy = copy_of(managed->dl_tensor, site);
  deleter.function(deleter.context);
  return copy;
}

AnyTensor from_dlpack(DLManagedTensor* managed) {
  if (managed == nullptr) throw Error("from_dlpack: the tensor is null");
  return AnyTensor(share(managed->dl_tensor, deleter_of(managed)));
}

}  // namespace weft
