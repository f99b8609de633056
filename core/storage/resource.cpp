// The replaceable memory resource. Within the runtime the default one is null, so that it costs no virtual call.

#include <atomic>
#include <cstring>
#include <memory_resource>

#include "core/storage/memory.hpp"

namespace weft {
namespace runtime {
namespace {

class PoolResource final : public Resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override {
    return alignment <= cache_line ? allocate_bytes(bytes)
                                   : std::pmr::new_delete_resource()->allocate(bytes, alignment);
  }
  void do_deallocate(void* block, std::size_t bytes, std::size_t alignment) override {
    if (alignment <= cache_line) return free_bytes(block, bytes);
    std::pmr::new_delete_resource()->deallocate(block, bytes, alignment);
  }
  [[nodiscard]] bool do_is_equal(const Resource& other) const noexcept override { return this == &other; }
};

/// Never destroyed, since a static tensor may be freed later.
union ImmortalPool {
  constexpr ImmortalPool() : resource() {}
  ~ImmortalPool() {}  // NOLINT(modernize-use-equals-default)
  PoolResource resource;
};

constinit ImmortalPool pool;
constinit std::atomic<Resource*> replacement = nullptr;

Resource* or_default(Resource* resource) { return resource != nullptr ? resource : &pool.resource; }

}  // namespace

Resource* resource_for(std::size_t bytes) noexcept {
  return bytes == 0 ? nullptr : replacement.load(std::memory_order_acquire);
}

void* allocate_from(Resource* resource, std::size_t bytes) {
  return resource == nullptr ? allocate_bytes(bytes) : resource->allocate(bytes, cache_line);
}

void* allocate_zeroed_from(Resource* resource, std::size_t bytes) {
  return resource == nullptr ? allocate_zeroed_bytes(bytes) : std::memset(allocate_from(resource, bytes), 0, bytes);
}

void free_to(Resource* resource, void* block, std::size_t bytes) noexcept {
  if (resource == nullptr) return free_bytes(block, bytes);
  resource->deallocate(block, bytes, cache_line);
}

}  // namespace runtime

std::pmr::memory_resource* get_memory_resource() noexcept { return runtime::or_default(runtime::replacement); }

std::pmr::memory_resource* set_memory_resource(std::pmr::memory_resource* resource) noexcept {
  return runtime::or_default(runtime::replacement.exchange(resource == default_memory_resource() ? nullptr : resource));
}

std::pmr::memory_resource* default_memory_resource() noexcept { return &runtime::pool.resource; }

}  // namespace weft
