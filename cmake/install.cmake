# The installed package. It names no path of its own, so the prefix can be moved.

include(CMakePackageConfigHelpers)

set(weft_package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/weft")

# Each shared library is a component, and weft_development is the rest.
install(TARGETS weft-runtime EXPORT weft-targets LIBRARY COMPONENT weft_runtime NAMELINK_COMPONENT weft_development)
if(TARGET weft)
  install(TARGETS weft EXPORT weft-targets LIBRARY COMPONENT weft_jit NAMELINK_COMPONENT weft_development)
endif()
foreach(extension IN LISTS weft_extensions)
  install(TARGETS weft-${extension} EXPORT weft-targets
    LIBRARY COMPONENT weft_${extension} NAMELINK_COMPONENT weft_development)
  configure_file(cmake/pkgconfig/weft-extension.pc.in weft-${extension}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/weft-${extension}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
    COMPONENT weft_development)
endforeach()
if(TARGET weft-aot)
  install(TARGETS weft-aot EXPORT weft-targets COMPONENT weft_development)
endif()
install(TARGETS ${weft_archives} EXPORT weft-static-targets COMPONENT weft_development)
install(DIRECTORY include/weft TYPE INCLUDE COMPONENT weft_development)
install(EXPORT weft-targets NAMESPACE weft:: DESTINATION "${weft_package_dir}" COMPONENT weft_development)
install(EXPORT weft-static-targets NAMESPACE weft:: DESTINATION "${weft_package_dir}" COMPONENT weft_development)
if(TARGET LLVM)
  get_target_property(weft_llvm_library LLVM LOCATION)
  cmake_path(GET weft_llvm_library PARENT_PATH weft_llvm_dir)
  cmake_path(GET weft_llvm_library FILENAME weft_llvm_file)
endif()
configure_file(cmake/weft-config.cmake.in weft-config.cmake @ONLY)
# A program that was written against one release works with every later one.
write_basic_package_version_file(weft-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/weft-config.cmake" "${PROJECT_BINARY_DIR}/weft-config-version.cmake"
  cmake/sleef.cmake cmake/weft-precompile.cmake DESTINATION "${weft_package_dir}" COMPONENT weft_development)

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
  foreach(library IN LISTS weft_libraries weft_archives)
    configure_file(cmake/pkgconfig/${library}.pc.in ${library}.pc @ONLY)
    install(FILES "${PROJECT_BINARY_DIR}/${library}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig"
      COMPONENT weft_development)
  endforeach()
endblock()

if(PROJECT_IS_TOP_LEVEL)
  include("${CMAKE_CURRENT_LIST_DIR}/package.cmake")
endif()
