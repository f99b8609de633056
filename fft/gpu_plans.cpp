#include "fft/gpu_plans.hpp"

#include <algorithm>
#include <bit>

#include "core/process/lifetime.hpp"
#include "runtime/gpu/nvidia_library.hpp"

namespace weft::fft {
namespace {

using runtime::gpu::Gpu;
using runtime::gpu::success;

constexpr std::size_t most_gpu_plans = 32;

struct Cufft {
  Cufft(){
#define WEFT_FIND(name, symbol, parameters) file.find(functions.name, #symbol);
      WEFT_CUFFT_FUNCTIONS(WEFT_FIND)
#undef WEFT_FIND
  }

  runtime::gpu::NvidiaLibrary file {
    "cuFFT",
    {"libcufft.so.12", "libcufft.so.11"}
  };
  cufft::Functions functions{};
  std::list<GpuPlan::Entry> latest_first;  ///< Needs Lock::Transforms.
};

void require_success(int status, const GpuBatch& batch) {
  if (status == success) return;
  throw DeviceError(fmt::format("cannot make {} Fourier transforms of length {}: cuFFT gives status {}{}", batch.count,
                                batch.length, status, status == runtime::gpu::out_of_memory ? ", out of memory" : ""));
}

/// Its workspace comes from weft's pool at each use, so that a plan which waits in the cache holds little memory.
int try_to_make(const cufft::Functions& functions, GpuPlan::Entry& plan) {
  const GpuBatch& batch = plan.batch;
  const auto extent_if = [&](cufft::Type narrow, cufft::Type wide) -> long long {
    return batch.type == narrow || batch.type == wide ? batch.length / 2 + 1 : batch.length;
  };
  long long length = batch.length;
  long long input_extent = extent_if(cufft::c2r, cufft::z2d), output_extent = extent_if(cufft::r2c, cufft::d2z);
  int status = functions.create(&plan.handle);
  if (status != success) return status;
  status = functions.set_allocation(plan.handle, 0);
  if (status == success) {
    status =
        functions.make_plan(plan.handle, 1, &length, &input_extent, batch.stride, batch.input_distance, &output_extent,
                            batch.stride, batch.output_distance, batch.type, batch.count, &plan.workspace_bytes);
  }
  if (status == success) status = functions.set_stream(plan.handle, plan.gpu->stream());
  if (status != success) functions.destroy(plan.handle);
  return status;
}

}  // namespace

GpuPlan::GpuPlan(Gpu& gpu, const GpuBatch& batch) {
  auto& library = runtime::immortal<Cufft>();
  library.file.require_for("a Fourier transform");
  std::list<Entry> dropped;
  {
    const auto held = runtime::lock(runtime::Lock::Transforms);
    std::list<Entry>& plans = library.latest_first;
    const auto found =
        std::ranges::find_if(plans, [&](const Entry& plan) { return plan.gpu == &gpu && plan.batch == batch; });
    if (found != plans.end()) {
      borrowed_.splice(borrowed_.end(), plans, found);
      return;
    }
    while (plans.size() >= most_gpu_plans) dropped.splice(dropped.end(), plans, std::prev(plans.end()));
  }
  for (const Entry& plan : dropped) {
    const Gpu::Current current(*plan.gpu);
    plan.gpu->synchronize();  // Queued work may still read its tables.
    library.functions.destroy(plan.handle);
  }
  Entry& plan = borrowed_.emplace_back(Entry{&gpu, batch});
  require_success(gpu.with_room([&] { return try_to_make(library.functions, plan); }), batch);
}

GpuPlan::~GpuPlan() {
  const auto held = runtime::lock(runtime::Lock::Transforms);
  std::list<Entry>& plans = runtime::immortal<Cufft>().latest_first;
  plans.splice(plans.begin(), borrowed_);
}

void GpuPlan::queue(runtime::gpu::Address input, runtime::gpu::Address output, cufft::Sign sign) const {
  const Entry& plan = borrowed_.front();
  const cufft::Functions& functions = runtime::immortal<Cufft>().functions;
  const runtime::gpu::Buffer workspace(*plan.gpu, std::max<std::size_t>(plan.workspace_bytes, 1));
  require_success(functions.set_workspace(plan.handle, std::bit_cast<void*>(workspace.address())), plan.batch);
  const auto run = [&](auto function, auto... last) {
    require_success(function(plan.handle, std::bit_cast<void*>(input), std::bit_cast<void*>(output), last...),
                    plan.batch);
  };
  switch (plan.batch.type) {
    case cufft::c2c: return run(functions.run_c2c, sign);
    case cufft::z2z: return run(functions.run_z2z, sign);
    case cufft::r2c: return run(functions.run_r2c);
    case cufft::d2z: return run(functions.run_d2z);
    case cufft::c2r: return run(functions.run_c2r);
    case cufft::z2d: return run(functions.run_z2d);
  }
}

}  // namespace weft::fft
