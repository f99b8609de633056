#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <vector>

#include <weft/function.hpp>

#include "core/storage/watch.hpp"

namespace weft::runtime {

/// What is known of the objects that a callable refers to.
enum class Referents : std::uint8_t {
  Alive,    ///< There are none, or they are tensors that have not been destroyed, or the user has vouched for them.
  Ended,    ///< It, or a tensor that it is bound to for good, has been destroyed, so it can never be called again.
  Unknown,  ///< It holds the address of something whose end cannot be seen, such as a float or a struct.
};

/// The user's function, kept so that it can be traced again.
class Callable {
 public:
  /// Takes the function over if it can, and otherwise refers to it.
  explicit Callable(const detail::Traceable& function);

  std::vector<NodeRef> operator()(const NodeRef* parameters) const {
    return function_.call(function_.object, parameters);
  }

  /// Finds what it refers to, given the handles that a call of it has just used. A type does not tell which of a
  /// lambda's captures are references, so this looks for addresses among its bytes. A number that only looks like one
  /// makes the referents unknown, which errs on the safe side.
  void find_referents(std::span<const HandleUse> used);
  /// The addresses of what it may refer to, or of its own members if it is where the user has it.
  [[nodiscard]] std::vector<std::uintptr_t> places() const;
  [[nodiscard]] Referents referents() const;
  [[nodiscard]] bool is_lasting() const { return function_.is_lasting; }

 private:
  /// Its bytes, if it may have a pointer among them.
  [[nodiscard]] std::span<const std::byte> words() const;

  detail::Traceable function_;
  std::shared_ptr<void> copy_;  ///< Null if the function is where the user has it.
  std::list<HandleWatch> watches_;
  /// On what the user's object pointed to at first. Assigning to that object may have ended them.
  std::list<HandleWatch> pointee_watches_;
  bool has_unknown_referents_ = false;
};

}  // namespace weft::runtime
