#include <weft/version.hpp>

std::string_view weft::library_version() noexcept { return WEFT_VERSION_STRING; }
