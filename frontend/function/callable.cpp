#include "frontend/function/callable.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <new>

namespace weft::runtime {
namespace {

std::shared_ptr<void> copy_of(const detail::Traceable& function) {
  const std::align_val_t alignment{function.alignment};
  const auto release = [alignment](void* memory) { operator delete(memory, alignment); };
  const std::shared_ptr<void> memory(operator new(function.size + 1, alignment), release);
  std::memset(memory.get(), 0, function.size);  // What is left in the gaps between members could pass for an address.
  function.construct(function.object, memory.get());
  return {memory.get(), [memory, destroy = function.destroy](void* object) { destroy(object); }};
}

/// Whether the process has memory there. It reads none.
bool is_address(std::uintptr_t word) {
  const auto page_size = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  unsigned char is_resident = 0;
  return word >= page_size &&
         (mincore(std::bit_cast<void*>(word - word % page_size), 1, &is_resident) == 0 || errno != ENOMEM);
}

std::uintptr_t word_at(const std::byte* place) {
  std::uintptr_t word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

}  // namespace

Callable::Callable(const detail::Traceable& function) : function_(function) {
  if (function.construct == nullptr) return;
  copy_ = copy_of(function);
  function_.object = copy_.get();
}

std::span<const std::byte> Callable::words() const {
  return {static_cast<const std::byte*>(function_.object), function_.alignment >= alignof(void*) ? function_.size : 0};
}

std::vector<std::uintptr_t> Callable::places() const {
  std::vector<std::uintptr_t> places;
  for (std::size_t offset = 0; offset < words().size(); offset += sizeof(void*)) {
    const std::byte* const word = &words()[offset];
    places.push_back(copy_ != nullptr ? word_at(word) : std::bit_cast<std::uintptr_t>(word));
  }
  return places;
}

void Callable::find_referents(std::span<const HandleUse> used) {
  const auto is_handle = [used](const void* address) {
    return std::ranges::find(used, address, &HandleUse::handle) != used.end();
  };
  // A function that is not a copy is itself a referent. It is alive for as long as a member of it is.
  bool is_lifetime_known = copy_ != nullptr;
  const std::byte* const bytes = words().data();
  for (std::size_t offset = 0; offset < words().size(); offset += sizeof(void*)) {
    if (is_handle(bytes + offset)) {
      if (!is_lifetime_known) watches_.emplace_back(bytes + offset);
      is_lifetime_known = true;
      continue;
    }
    const std::uintptr_t word = word_at(bytes + offset);
    if (is_handle(std::bit_cast<const void*>(word))) {
      (copy_ != nullptr ? watches_ : pointee_watches_).emplace_back(std::bit_cast<const void*>(word));
    } else if (!has_unknown_referents_) {
      has_unknown_referents_ = is_address(word);
    }
  }
  has_unknown_referents_ = has_unknown_referents_ || !is_lifetime_known;
}

Referents Callable::referents() const {
  if (std::ranges::any_of(watches_, &HandleWatch::has_ended)) return Referents::Ended;
  const bool is_unknown = has_unknown_referents_ || std::ranges::any_of(pointee_watches_, &HandleWatch::has_ended);
  return is_unknown && !is_lasting() ? Referents::Unknown : Referents::Alive;
}

}  // namespace weft::runtime
