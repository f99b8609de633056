cmake_minimum_required(VERSION 3.25)

include(cmake/version.cmake)
project(weft VERSION ${weft_header_version} DESCRIPTION "Tensor expressions, compiled at run time" LANGUAGES CXX)

option(WEFT_RUNTIME_ONLY "Build weft::runtime alone, which needs no LLVM" OFF)
option(WEFT_WERROR "Treat warnings as errors" OFF)
option(WEFT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(WEFT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCHMARKS "Build the benchmarks, which need Google Benchmark, Eigen, xtensor and xsimd" OFF)

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
endif()

include(cmake/flags.cmake)
include(cmake/libraries.cmake)
include(cmake/install.cmake)

# The tests, examples and benchmarks all look at compiled kernels.
if(WEFT_RUNTIME_ONLY)
  return()
endif()

if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
