// In a file of its own, so that a static link takes the JIT library's definition and leaves this one out.

#include <weft/detail/runtime.hpp>

bool weft::detail::link_compiler() { return false; }
