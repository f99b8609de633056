# The Debian packages that packaging/deb.sh makes, one for each component of install.cmake.

set(weft_soversion ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR TXZ)
set(CPACK_PACKAGE_CONTACT "The weft project" CACHE STRING "The Maintainer field of the Debian packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "C++20 tensor expressions, fused and compiled at run time")
set(CPACK_STRIP_FILES ON)

set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# The libraries share private interfaces, so each package needs the others at exactly its own version.
set(CPACK_DEBIAN_ENABLE_COMPONENT_DEPENDS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS "${PROJECT_BINARY_DIR}")
# For dpkg-shlibdeps in the packages of weft's users.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)

set(CPACK_DEBIAN_WEFT_RUNTIME_PACKAGE_NAME libweft-runtime${weft_soversion})
set(CPACK_COMPONENT_WEFT_RUNTIME_DESCRIPTION
  "The runtime, which runs precompiled kernels and interprets the rest.\nIt needs no LLVM.")

set(CPACK_DEBIAN_WEFT_JIT_PACKAGE_NAME libweft${weft_soversion})
set(CPACK_COMPONENT_WEFT_JIT_DESCRIPTION "The JIT, which compiles expressions with LLVM.")
set(CPACK_COMPONENT_WEFT_JIT_DEPENDS weft_runtime)

set(CPACK_DEBIAN_WEFT_LINALG_PACKAGE_NAME libweft-linalg${weft_soversion})
set(CPACK_COMPONENT_WEFT_LINALG_DESCRIPTION "Solvers and decompositions, through LAPACK.")
set(CPACK_COMPONENT_WEFT_LINALG_DEPENDS weft_runtime)

set(CPACK_DEBIAN_WEFT_FFT_PACKAGE_NAME libweft-fft${weft_soversion})
set(CPACK_COMPONENT_WEFT_FFT_DESCRIPTION "Fourier transforms, through FFTW, which is under the GPL.")
set(CPACK_COMPONENT_WEFT_FFT_DEPENDS weft_runtime)

set(CPACK_DEBIAN_WEFT_MPI_PACKAGE_NAME libweft-mpi${weft_soversion})
set(CPACK_COMPONENT_WEFT_MPI_DESCRIPTION "Tensors that are split among the processes of an MPI job.")
set(CPACK_COMPONENT_WEFT_MPI_DEPENDS weft_runtime)

set(CPACK_DEBIAN_WEFT_DEVELOPMENT_PACKAGE_NAME libweft-dev)
set(CPACK_DEBIAN_WEFT_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_COMPONENT_WEFT_DEVELOPMENT_DESCRIPTION
  "The headers, the static libraries, the files for CMake and pkg-config,\nand weft-aot, which precompiles kernels.")
set(CPACK_COMPONENT_WEFT_DEVELOPMENT_DEPENDS weft_runtime)
if(TARGET weft)
  list(APPEND CPACK_COMPONENT_WEFT_DEVELOPMENT_DEPENDS weft_jit)
endif()
foreach(extension IN LISTS weft_extensions)
  list(APPEND CPACK_COMPONENT_WEFT_DEVELOPMENT_DEPENDS weft_${extension})
endforeach()
# The headers include Boost.Hana, precompiled kernels link SLEEF, and the static libraries link the rest.
set(CPACK_DEBIAN_WEFT_DEVELOPMENT_PACKAGE_DEPENDS
  "libboost-dev (>= 1.74), libsleef-dev (<< 4~), libfmt-dev (>= 9), libtbb-dev (>= 2021), zlib1g-dev")
set(CPACK_DEBIAN_WEFT_DEVELOPMENT_PACKAGE_SUGGESTS "cmake, pkg-config, libeigen3-dev, libopenmpi-dev")

include(CPack)
