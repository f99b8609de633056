#include "core/process/out_of_memory.hpp"

#include <array>
#include <new>

#include <fmt/format.h>

namespace weft::runtime {
namespace {

/// Holds its own message, since there may be no memory for a string.
class OutOfMemory final : public std::bad_alloc {
 public:
  OutOfMemory(std::size_t bytes, std::string_view purpose) {
    fmt::format_to_n(message_.data(), message_.size() - 1, "weft: out of memory: cannot get {} bytes{}", bytes,
                     purpose);
  }
  [[nodiscard]] const char* what() const noexcept override { return message_.data(); }

 private:
  std::array<char, 128> message_{};
};

}  // namespace

void throw_out_of_memory(std::size_t bytes, std::string_view purpose) { throw OutOfMemory(bytes, purpose); }

}  // namespace weft::runtime
