include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74 CONFIG)

# Precompiled kernels call SLEEF directly, and SLEEF 3.5 has no CMake package.
if(NOT TARGET weft::sleef)
  find_library(SLEEF_LIBRARY sleef)
  if(NOT SLEEF_LIBRARY)
    set(weft_FOUND FALSE)
    set(weft_NOT_FOUND_MESSAGE "weft needs SLEEF (on Debian: libsleef-dev). Set SLEEF_LIBRARY to its libsleef.so.")
    return()
  endif()
  add_library(weft::sleef UNKNOWN IMPORTED)
  set_target_properties(weft::sleef PROPERTIES IMPORTED_LOCATION "${SLEEF_LIBRARY}")
endif()

include("${CMAKE_CURRENT_LIST_DIR}/weft-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/weft-precompile.cmake")
