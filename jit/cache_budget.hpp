#pragma once

#include <cstdint>

#include "core/files/file.hpp"

namespace weft::jit {

/// One writer's turn at the cache's folder, and the count that keeps the folder within its limit.
///
/// The count is kept in a file, so the folder is listed only when it seems full. Space is counted before it is used and
/// given back only by a listing, so after a crash or a deletion the count can only be too high.
class CacheBudget {
 public:
  CacheBudget(const io::Descriptor& folder, std::int64_t limit_bytes);
  CacheBudget(const CacheBudget&) = delete;
  CacheBudget& operator=(const CacheBudget&) = delete;
  ~CacheBudget();

  /// Whether a file of this size could be kept under such a limit.
  [[nodiscard]] static bool could_hold(std::int64_t bytes, std::int64_t limit_bytes);

  /// Makes room for a file of this size, by deleting the entries that were used longest ago. If it succeeds, write the
  /// file before this object ends.
  bool reserve(std::int64_t bytes);

  /// The `errno` with which the count could not be opened or written, or 0.
  [[nodiscard]] int error() const { return error_; }

 private:
  const io::Descriptor& folder_;
  std::int64_t limit_bytes_;
  io::Descriptor usage_;
  int error_;
  bool has_turn_;
};

}  // namespace weft::jit
