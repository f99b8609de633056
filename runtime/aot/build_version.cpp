// Alone in its file, since the build changes the macro often.

#include "runtime/aot/kernel_table.hpp"

std::string_view weft::runtime::kernel_version() { return WEFT_KERNEL_VERSION; }
