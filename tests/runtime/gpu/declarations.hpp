#pragma once

// Comparing weft's declarations of NVIDIA's functions with those in the toolkit's headers.

#include <type_traits>

namespace weft::testing {

/// Whether a value of either type is passed, or pointed to, in the same way.
template <class Ours, class Theirs>
constexpr bool is_alike() {
  using Ourselves = std::remove_cv_t<std::remove_pointer_t<Ours>>;
  using Themselves = std::remove_cv_t<std::remove_pointer_t<Theirs>>;
  if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Theirs> || sizeof(Ours) != sizeof(Theirs))
    return false;
  else if constexpr (!std::is_pointer_v<Ours> || std::is_void_v<Ourselves>)
    return true;
  else
    return is_alike<Ourselves, Themselves>();
}

template <class... Ours, class Status, class... Theirs>
constexpr bool are_alike(int (* /*ours*/)(Ours...), Status (* /*theirs*/)(Theirs...)) {
  return (is_alike<Ours, Theirs>() && ...);
}

}  // namespace weft::testing
