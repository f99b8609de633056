# Each *_test.cpp here runs on five processes, which also form smaller groups.

if(NOT TARGET weft-mpi OR NOT MPIEXEC_EXECUTABLE)
  message(STATUS "weft: skipping the tests of weft::mpi, which need it and mpiexec")
  return()
endif()

# A test that starts jobs. Open MPI must be told that they may outnumber the cores, and run as root in a container. It
# keeps memory until exit, in plug-ins that are gone by the time that LeakSanitizer could tell whose it is.
function(set_up_mpi_test name)
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT_MODIFICATION
    OMPI_MCA_rmaps_base_oversubscribe=set:1 PRTE_MCA_rmaps_default_mapping_policy=set::oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=set:1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=set:1 "WEFT_MPIEXEC=set:${MPIEXEC_EXECUTABLE}"
    ASAN_OPTIONS=string_append::detect_leaks=0)
  set_tests_properties(${name} PROPERTIES PROCESSORS 2)
endfunction()

file(GLOB sources CONFIGURE_DEPENDS mpi/*_test.cpp)
if(NOT has_extensions)
  list(FILTER sources EXCLUDE REGEX "/science_test")
endif()
add_executable(mpi-checks ${sources})
use_extensions(mpi-checks)
target_link_libraries(mpi-checks PRIVATE test_main test_settings weft::mpi)
target_precompile_headers(mpi-checks PRIVATE <doctest/doctest.h> <fmt/format.h> <weft/mpi.hpp> <weft/weft.hpp>)
weft_compile_in_groups(mpi-checks)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(NAME mpi_${name} COMMAND "${MPIEXEC_EXECUTABLE}" -n 5 $<TARGET_FILE:mpi-checks>
    "--source-file=*tests/mpi/${name}.cpp")
  set_tests_properties(mpi_${name} PROPERTIES FAIL_REGULAR_EXPRESSION "test cases: +0 ")
  set_up_mpi_test(mpi_${name})
endforeach()

# `./dev package` builds it. This tells the linter where mpi.h is.
add_library(package_cluster OBJECT EXCLUDE_FROM_ALL package/cluster.cpp)
target_link_libraries(package_cluster PRIVATE weft::weft weft::mpi)

add_executable(mpi_job mpi/job.cpp)
target_link_libraries(mpi_job PRIVATE test_settings weft::mpi)
if(TARGET cluster AND NOT python_is_lacking AND NOT WEFT_SANITIZE)
  add_test(NAME mpi_jobs COMMAND "${WEFT_PYTHON}" "${CMAKE_CURRENT_LIST_DIR}/jobs.py" $<TARGET_FILE:mpi_job>
    $<TARGET_FILE:cavity> $<TARGET_FILE:kmeans> $<TARGET_FILE:cluster>)
  set_up_mpi_test(mpi_jobs)
endif()
if(TEST deploy_cluster)
  set_up_mpi_test(deploy_cluster)
endif()
