# weft-aot, which compiles recordings.

if(WEFT_RUNTIME_ONLY OR NOT WEFT_BUILD_AOT)
  return()
endif()

find_package(CLI11 2 CONFIG QUIET)
if(NOT CLI11_FOUND)
  if(PROJECT_IS_TOP_LEVEL)
    message(FATAL_ERROR
      "weft-aot needs CLI11 2 (on Debian: libcli11-dev). -DWEFT_BUILD_AOT=OFF builds weft without it.")
  endif()
  # A parent project hears of it if it calls weft_precompile.
  return()
endif()

add_executable(weft-aot ${weft_aot_sources})
add_executable(weft::aot ALIAS weft-aot)
target_include_directories(weft-aot PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft-aot PRIVATE weft CLI11::CLI11 fmt::fmt)
# Optimising CLI11 would take longer than all the parsing that it will ever do.
set_source_files_properties(codegen/aot/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH weft_libdir_from_bindir "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_target_properties(weft-aot PROPERTIES
  EXPORT_NAME aot
  INSTALL_RPATH "$ORIGIN/${weft_libdir_from_bindir}"
  INSTALL_RPATH_USE_LINK_PATH ON)
