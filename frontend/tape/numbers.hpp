#pragma once

// No gradient follows a value into a C++ number. A program may well print a parameter, or its loss. But if a parameter
// has only ever reached a loss as a number, as in `w(0) * x`, its gradient of zero is an accident.

#include <cstdint>

#include <weft/detail/argument.hpp>

namespace weft::tape {

/// How a parameter has been used. Lock::Tape guards it.
class Reach {
 public:
  Reach();
  Reach(const Reach&) = delete;
  Reach& operator=(const Reach&) = delete;
  ~Reach() { note_gradient(); }

  void note_gradient();
  void note_number();
  /// Whether it was read as a number before a `backward`, and none has reached it.
  [[nodiscard]] bool is_only_as_number() const;

 private:
  bool has_gradient_ = false;
  std::uint64_t first_number_ = 0;  ///< When it was first read as one, by the numbers of evaluations.
};

/// Tells the parameters that the source was computed from.
void note_number(const detail::Argument& source);
void note_backward();

}  // namespace weft::tape
