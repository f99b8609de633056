// Weak, so that a static link prefers the JIT library's definition.

#include <weft/detail/runtime.hpp>

[[gnu::weak]] bool weft::detail::link_compiler() { return false; }
