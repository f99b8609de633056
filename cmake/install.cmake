# The installed package. It names no path of its own, so the prefix can be moved.

include(CMakePackageConfigHelpers)

set(weft_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weft")

install(TARGETS ${weft_libraries} EXPORT weft-targets)
if(TARGET weft-aot)
  install(TARGETS weft-aot EXPORT weft-targets)
endif()
install(DIRECTORY include/weft TYPE INCLUDE)
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION "${weft_package_dir}")
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/weft-config.cmake cmake/weft-precompile.cmake "${PROJECT_BINARY_DIR}/weft-config-version.cmake"
  DESTINATION "${weft_package_dir}")

block()
  file(RELATIVE_PATH includedir_from_libdir "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  get_target_property(boost_dir Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
  set(boost_flag "")
  if(NOT boost_dir IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
    set(boost_flag " -isystem ${boost_dir}")
  endif()
  cmake_path(GET SLEEF_LIBRARY PARENT_PATH sleef_dir)
  set(sleef_flag "")
  if(NOT sleef_dir IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
    set(sleef_flag " -L${sleef_dir} -Wl,-rpath,${sleef_dir}")
  endif()
  # Lets a program run from a prefix that the loader does not search.
  set(rpath_flag "")
  if(NOT CMAKE_SKIP_RPATH AND NOT CMAKE_SKIP_INSTALL_RPATH)
    set(rpath_flag " -Wl,-rpath,\${libdir}")
  endif()
  foreach(library IN LISTS weft_libraries)
    configure_file(cmake/${library}.pc.in ${library}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${library}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
  endforeach()
endblock()
