# Tests that record a program, precompile it and link it again without LLVM. common.sh says what they are given.

find_program(WEFT_QEMU qemu-x86_64 DOC "For the tests that run on an older CPU")

set(link_flags "$<TARGET_LINKER_FILE:fmt::fmt>" "${SLEEF_LIBRARY}" -lm)
set(sanitized "")
if(WEFT_SANITIZE)
  list(APPEND link_flags -fsanitize=address,undefined)
  set(sanitized yes)
endif()
# The sanitizers' shadow memory is more than QEMU can map.
set(qemu "")
if(WEFT_QEMU AND NOT WEFT_SANITIZE AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(qemu "${WEFT_QEMU}")
endif()

# add_deploy_test(NAME SCRIPT EXAMPLE)
function(add_deploy_test name script example)
  # The libraries that the example has beyond weft.
  if(example MATCHES "^(image|classify|turbulence)$")
    list(PREPEND link_flags $<TARGET_FILE:example_pictures> "${STB_LIBRARY}")
  endif()
  if(example MATCHES "^(gpt2|classify|embed)$")
    list(PREPEND link_flags $<TARGET_FILE:example_models>)
  endif()
  if(example MATCHES "^(components|science)$")
    list(APPEND link_flags $<TARGET_FILE:weft-linalg>)
  endif()
  if(example MATCHES "^(science|turbulence)$")
    list(APPEND link_flags $<TARGET_FILE:weft-fft>)
  endif()
  if(example STREQUAL "cluster")
    list(APPEND link_flags $<TARGET_FILE:weft-mpi> ${MPI_CXX_LIBRARIES})
  elseif(example MATCHES "^(cavity|kmeans)$")
    list(PREPEND link_flags $<TARGET_FILE:example_one_process>)
  elseif(example STREQUAL "gpt2")
    list(APPEND link_flags "${PCRE2_LIBRARY}")
  elseif(example STREQUAL "embed")
    list(APPEND link_flags "${UTF8PROC_LIBRARY}")
  endif()
  add_test(NAME deploy_${name} COMMAND_EXPAND_LISTS
    COMMAND bash "${CMAKE_CURRENT_SOURCE_DIR}/deploy/${script}" $<TARGET_FILE:${example}>
      "$<TARGET_OBJECTS:${example}_objects>" ${link_flags})
  set(environment "TEST_AOT=$<TARGET_FILE:weft-aot>" "TEST_RUNTIME=$<TARGET_FILE:weft-runtime>"
    "TEST_CXX=${CMAKE_CXX_COMPILER}" "TEST_QEMU=${qemu}" "TEST_IS_SANITIZED=${sanitized}"
    "TEST_IS_RELEASE=$<CONFIG:Release,MinSizeRel>" "TEST_PYTHON=${WEFT_PYTHON}")
  set_tests_properties(deploy_${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77)
endfunction()

# An example that needs arguments has a script of its name.
get_directory_property(examples DIRECTORY "${PROJECT_SOURCE_DIR}/examples" WEFT_CPP_EXAMPLES)
foreach(example IN LISTS examples)
  if(EXISTS "${CMAKE_CURRENT_LIST_DIR}/${example}.sh")
    add_deploy_test(${example} ${example}.sh ${example})
  else()
    add_deploy_test(${example} example.sh ${example})
  endif()
endforeach()

add_executable(deploy_probe)
add_library(deploy_probe_objects OBJECT deploy/probe.cpp)
target_link_libraries(deploy_probe_objects PUBLIC weft::weft)
target_link_libraries(deploy_probe PRIVATE deploy_probe_objects)
add_deploy_test(older_cpus older_cpus.sh deploy_probe)
add_deploy_test(too_old_cpu too_old_cpu.sh deploy_probe)
add_deploy_test(tool tool.sh deploy_probe)

add_executable(deploy_on_gpu)
add_library(deploy_on_gpu_objects OBJECT deploy/on_gpu.cpp)
target_link_libraries(deploy_on_gpu_objects PUBLIC weft::weft)
target_link_libraries(deploy_on_gpu PRIVATE deploy_on_gpu_objects)
add_dependencies(deploy_on_gpu gpu_simulator)
add_deploy_test(gpu gpu.sh deploy_on_gpu)
set_property(TEST deploy_gpu APPEND PROPERTY ENVIRONMENT
  "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:gpu_simulator>" "TEST_PTXAS=$<$<BOOL:${WEFT_PTXAS}>:${WEFT_PTXAS}>")

# The recording that every release must go on compiling.
add_executable(deploy_version1 $<TARGET_OBJECTS:deploy_probe_objects>)
weft_precompile(deploy_version1 MANIFEST runtime/recording/data/version1.weft)
add_test(NAME deploy_version1 COMMAND deploy_version1)
set_tests_properties(deploy_version1 PROPERTIES FAIL_REGULAR_EXPRESSION " 0 precompiled")

include("${CMAKE_CURRENT_LIST_DIR}/machines.cmake")
