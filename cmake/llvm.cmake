# Finds a shared LLVM of version 19 to 22, the oldest first. One in CMAKE_PREFIX_PATH, such as that of a conda
# environment, comes before any of the system's. LLVM_DIR chooses another.

# LLVM's package probes for its own dependencies with C programs.
enable_language(C)

# The package accepts only its exact major and minor version, so a range cannot be asked for.
if(NOT LLVM_DIR)
  foreach(major RANGE 19 22)
    if(NOT LLVM_DIR)
      find_package(LLVM ${major}.1 CONFIG QUIET NO_SYSTEM_ENVIRONMENT_PATH NO_CMAKE_SYSTEM_PATH)
    endif()
  endforeach()
  foreach(major RANGE 19 22)
    if(NOT LLVM_DIR)
      find_package(LLVM ${major}.1 CONFIG QUIET PATHS /usr/lib/llvm-${major} /usr/lib64/llvm${major})
    endif()
  endforeach()
else()
  find_package(LLVM CONFIG QUIET)
endif()

if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19 OR LLVM_VERSION_MAJOR GREATER 22 OR NOT TARGET LLVM)
  message(FATAL_ERROR
    "weft needs LLVM 19 to 22 as a shared library (on Debian: llvm-19-dev). Set LLVM_DIR to the folder of its "
    "LLVMConfig.cmake, or pass -DWEFT_RUNTIME_ONLY=ON to build weft::runtime alone.")
endif()
message(STATUS "weft: using LLVM ${LLVM_PACKAGE_VERSION} from ${LLVM_DIR}")

# Debian's package names a link that belongs to llvm-19-dev. Through it, a static link would need that package, and
# dpkg-shlibdeps would follow libweft's run path there and miss that it depends on libllvm19.
block()
  get_target_property(configurations LLVM IMPORTED_CONFIGURATIONS)
  foreach(configuration IN LISTS configurations)
    get_target_property(library LLVM IMPORTED_LOCATION_${configuration})
    file(REAL_PATH "${library}" library)
    set_property(TARGET LLVM PROPERTY IMPORTED_LOCATION_${configuration} "${library}")
  endforeach()
endblock()

separate_arguments(weft_llvm_definitions NATIVE_COMMAND "${LLVM_DEFINITIONS}")
