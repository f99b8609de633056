find_package(doctest CONFIG REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)

# What every test program is built with. The tests' time goes into the libraries, so they are barely optimised.
add_library(test_settings INTERFACE)
target_include_directories(test_settings INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(test_settings INTERFACE
  WEFT_SOURCE_DIR="${PROJECT_SOURCE_DIR}" DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(test_settings INTERFACE -O0)
target_link_libraries(test_settings INTERFACE weft::weft doctest::doctest fmt::fmt Threads::Threads ${CMAKE_DL_LIBS})

add_library(test_main OBJECT main.cpp)
target_include_directories(test_main PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_main PRIVATE doctest::doctest)
target_compile_options(test_main PRIVATE -O0)

file(CONFIGURE OUTPUT test_headers.cpp CONTENT "")
add_library(test_headers OBJECT "${CMAKE_CURRENT_BINARY_DIR}/test_headers.cpp")
target_link_libraries(test_headers PRIVATE test_settings)
target_precompile_headers(test_headers PRIVATE
  <algorithm> <cmath> <random> <sstream> <vector> <doctest/doctest.h> <fmt/format.h> <weft/weft.hpp>)

function(add_test_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_main test_settings)
  target_precompile_headers(${name} REUSE_FROM test_headers)
endfunction()

set(has_extensions OFF)
if(TARGET weft-linalg AND TARGET weft-fft)
  set(has_extensions ON)
endif()

# For the programs that also test weft::linalg and weft::fft, where those are built. The sources are given a macro
# rather than the target, whose precompiled headers would not match.
function(use_extensions target)
  if(has_extensions)
    target_link_libraries(${target} PRIVATE weft::linalg weft::fft)
    set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS WEFT_TEST_HAS_EXTENSIONS)
  endif()
endfunction()

# Most tests share one of two programs, in which they can be compiled in groups. These cannot: they replace malloc, link
# other libraries, or look at their own program.
set(alone "^(codegen_cores|core_(allocation|settings)|faults_.*|gpu_(driver|tools|workloads)|io_interrupted|load_.*|math_accuracy")
string(APPEND alone "|precompiled_runtime_only|profile_process|random_programs|science_.*|tools_.*)_test$")
add_test_program(cpu-checks)
add_test_program(gpu-checks)

# Each *_test.cpp is a test with a process of its own, named after its last folder: graph/math/exp_test.cpp is
# math_exp_test.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/mpi/[^/]+$")
if(NOT has_extensions)
  message(STATUS "weft: skipping the tests of weft::linalg and weft::fft, which need both")
  list(FILTER sources EXCLUDE REGEX "/science/[^/]+$")
endif()
foreach(source IN LISTS sources)
  cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE path)
  string(REGEX MATCH "([^/]+/)?[^/]+_test" name "${path}")
  string(REPLACE "/" "_" name "${name}")
  if(name MATCHES "${alone}")
    add_test_program(${name} "${source}")
    add_test(NAME ${name} COMMAND ${name})
    if(name MATCHES "^science_")
      use_extensions(${name})
    endif()
  else()
    set(program cpu-checks)
    if(name MATCHES "^gpu_")
      set(program gpu-checks)
    endif()
    target_sources(${program} PRIVATE "${source}")
    add_test(NAME ${name} COMMAND ${program} "--source-file=*tests/${path}")
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endforeach()
# A plain compiler cannot link a sanitized runtime, so this one then has no cases.
if(WEFT_SANITIZE)
  set_tests_properties(precompiled_runtime_only_test PROPERTIES SKIP_REGULAR_EXPRESSION "test cases: +0 ")
endif()
weft_compile_in_groups(cpu-checks)
weft_compile_in_groups(gpu-checks)

include(graph/math/tests.cmake)
include(support/random/tests.cmake)
use_extensions(random_programs_test random_programs_test.cpp)
include(aarch64/tests.cmake)
include(runtime/gpu/tests.cmake)
target_link_libraries(codegen_cores_test PRIVATE bench_workloads)
include(load/tests.cmake)
include(frontend/io/tests.cmake)
include(fuzz/tests.cmake)

find_package(Eigen3 3.4 CONFIG QUIET)
if(TARGET Eigen3::Eigen)
  add_executable(exchange_eigen frontend/exchange/eigen.cpp)
  target_link_libraries(exchange_eigen PRIVATE test_main test_settings Eigen3::Eigen)
  add_test(NAME exchange_eigen COMMAND exchange_eigen)
else()
  message(STATUS "weft: skipping the test of <weft/eigen.hpp>: Eigen 3.4 was not found")
endif()

include(compile_errors/tests.cmake)
include(flags/tests.cmake)

include(docs/tests.cmake)

if(TARGET c_library)
  add_test(NAME example_c_library
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/deploy/c_library.sh" $<TARGET_FILE:c_library>)
endif()
if(TARGET weft-aot AND WEFT_BUILD_EXAMPLES)
  include(deploy/tests.cmake)
endif()

find_program(WEFT_PYTHON NAMES python3 python DOC "A Python with NumPy 2, JAX, mpmath, scikit-learn, pillow, safetensors and ml_dtypes, for the tests")
# Importing them would add seconds to each run of CMake.
execute_process(COMMAND "${WEFT_PYTHON}" -c [[
from importlib import metadata, util
assert all(map(util.find_spec, ["jax", "mpmath", "sklearn", "PIL", "safetensors", "ml_dtypes"]))
assert int(metadata.version("numpy").split(".")[0]) >= 2]]
  RESULT_VARIABLE python_is_lacking OUTPUT_QUIET ERROR_QUIET)
set(lacking "no Python with NumPy 2, JAX, mpmath, scikit-learn, pillow, safetensors and ml_dtypes (set WEFT_PYTHON, or run ./dev test)")
if(python_is_lacking)
  message(STATUS "weft: skipping the comparisons with NumPy, JAX and scikit-learn: ${lacking}")
endif()

# A test in which `script` checks what `program` does.
function(add_python_test name script program)
  if(python_is_lacking)
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "Skipped: ${lacking}")
    set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
  else()
    add_test(NAME ${name} COMMAND "${WEFT_PYTHON}" "${PROJECT_SOURCE_DIR}/${script}" $<TARGET_FILE:${program}>)
  endif()
endfunction()

file(GLOB sources CONFIGURE_DEPENDS numpy/*.cpp)
if(sources)
  add_executable(numpy_driver ${sources})
  target_link_libraries(numpy_driver PRIVATE test_settings)
  use_extensions(numpy_driver numpy/science_functions.cpp)
  weft_compile_in_groups(numpy_driver)
  add_python_test(numpy_differential tests/numpy/differential.py numpy_driver)
  add_python_test(jax_gradients tests/numpy/against_jax.py numpy_driver)
  if(has_extensions)
    add_python_test(scipy_differential tests/numpy/against_scipy.py numpy_driver)
  endif()
endif()
add_library(dlpack_bridge MODULE frontend/exchange/dlpack_bridge.cpp)
target_link_libraries(dlpack_bridge PRIVATE test_settings)
# Python cannot load a library that was built with AddressSanitizer.
if(NOT WEFT_SANITIZE)
  add_python_test(numpy_dlpack tests/frontend/exchange/dlpack_numpy.py dlpack_bridge)
endif()
add_executable(io_interop frontend/io/interop.cpp)
target_link_libraries(io_interop PRIVATE test_settings)
add_python_test(io_interop tests/frontend/io/interop.py io_interop)
foreach(example IN ITEMS cavity classify components embed gpt2 image kmeans spmv train turbulence)
  if(TARGET ${example})
    add_python_test(example_${example} examples/${example}/check.py ${example})
  endif()
endforeach()

include(mpi/tests.cmake)

# Deferred, like the last of the tests that it names.
cmake_language(DEFER CALL include "${CMAKE_CURRENT_SOURCE_DIR}/slow_tests.cmake")

# No test may touch the user's cache or recording.
get_directory_property(tests TESTS)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT_MODIFICATION
  WEFT_CACHE_DIR=set:off WEFT_CACHE_LIMIT=unset: WEFT_RECORD=unset: WEFT_FALLBACK=unset:)
