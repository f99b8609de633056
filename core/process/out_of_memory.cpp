#include "core/process/out_of_memory.hpp"

#include <array>
#include <cstdio>
#include <new>

namespace weft::runtime {
namespace {

/// Holds its own message, since there may be no memory for a string.
class OutOfMemory final : public std::bad_alloc {
 public:
  OutOfMemory(std::size_t bytes, std::string_view purpose) {
    std::snprintf(message_.data(), message_.size(), "weft: out of memory: cannot get %zu bytes%.*s", bytes,
                  static_cast<int>(purpose.size()), purpose.empty() ? "" : purpose.data());
  }
  [[nodiscard]] const char* what() const noexcept override { return message_.data(); }

 private:
  std::array<char, 128> message_{};
};

}  // namespace

void throw_out_of_memory(std::size_t bytes, std::string_view purpose) { throw OutOfMemory(bytes, purpose); }

}  // namespace weft::runtime
