#include "frontend/function/holders.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace weft::runtime {
namespace {

/// A larger distance from the start of a range is more likely that of two unrelated words.
constexpr std::uintptr_t longest_range = 1 << 24;
/// A lambda may reach a container through another lambda.
constexpr int deepest = 3;

/// Through the kernel, since the object may have died. What cannot be read is 0.
template <std::size_t count>
std::array<std::uintptr_t, count> words_at(std::uintptr_t address) {
  std::array<std::uintptr_t, count> words{};
  const iovec to{words.data(), sizeof words};
  const iovec from{std::bit_cast<void*>(address), sizeof words};
  process_vm_readv(getpid(), &to, 1, &from, 1, 0);
  return words;
}

}  // namespace

std::vector<Holder> Holder::among(std::span<const std::uintptr_t> objects, std::span<const HandleUse> used,
                                  bool are_lasting) {
  std::vector<Holder> holders;
  const auto address_of = [](const HandleUse& use) { return std::bit_cast<std::uintptr_t>(use.handle); };
  for (std::uintptr_t object : used.empty() ? objects.first(0) : objects) {
    for (int depth = 0; depth < deepest && object != 0 && std::ranges::count(used, object, address_of) == 0; ++depth) {
      const std::array words = words_at<2>(object);
      const auto is_held = [&](std::uintptr_t handle) {
        return handle == words[0] ||
               (handle - words[0] < longest_range && handle < words[1] && words[1] - words[0] < longest_range);
      };
      if (std::ranges::any_of(used, is_held, address_of)) {
        holders.push_back({object, words[0], are_lasting && depth == 0});
        break;
      }
      object = words[0];
    }
  }
  return holders;
}

bool Holder::points_elsewhere() const {
  if (!is_lasting_) return words_at<1>(place_)[0] != target_;
  return std::memcmp(std::bit_cast<const void*>(place_), &target_, sizeof target_) != 0;
}

}  // namespace weft::runtime
