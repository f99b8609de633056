# Sets weft_header_version from include/weft/version.hpp.

block(PROPAGATE weft_header_version)
  # Normalised, since CMake 4 gives Ninja one rule for each spelling of a file that configuring depends on.
  cmake_path(SET header NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../include/weft/version.hpp")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
  file(STRINGS "${header}" parts REGEX "^#define WEFT_VERSION_(MAJOR|MINOR|PATCH) ")
  list(TRANSFORM parts REPLACE "[^0-9]" "")
  list(JOIN parts "." weft_header_version)
endblock()
