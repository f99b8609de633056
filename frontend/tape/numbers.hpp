#pragma once

// No gradient follows a value into a C++ number. If a parameter has only ever reached a loss as a number, as in
// `w(0) * x` or `item(exp(w)) * x`, its gradient of zero is an accident. But a program may well print a loss that it
// never differentiates, so a number that was computed from a parameter counts only once it turns up in a loss.

#include <cstdint>
#include <span>
#include <vector>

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
  void note_element();
  void note_item(double value) { last_item_ = value; }
  /// Whether it was read as a number for a `backward`, and none has reached it.
  [[nodiscard]] bool is_only_as_number() const;

 private:
  bool has_gradient_ = false;
  std::uint64_t first_element_ = 0;  ///< When one was first read, by the numbers of evaluations.
  double last_item_ = 0;
};

/// Returns whether later reads of its elements still matter.
[[nodiscard]] bool note_element(const detail::Node& stored);
/// Tells the parameters that the source was computed from.
void note_item(const detail::Argument& source, const void* value);

/// The bits of the C++ numbers in some expressions. Empty if every parameter has a gradient.
[[nodiscard]] std::vector<std::uint64_t> numbers_in(std::span<const detail::Node* const> expressions);
/// Takes the numbers of its loss, and leaves those of the last. Needs Lock::Tape.
void note_backward(std::vector<std::uint64_t>& numbers) noexcept;

}  // namespace weft::tape
