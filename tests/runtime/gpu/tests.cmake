# The GPU tests. CTest runs them on the simulator. Run by hand, those that do not link it use the machine's own driver.

file(GLOB sources CONFIGURE_DEPENDS runtime/gpu/simulator/*.cpp)
add_library(gpu_simulator SHARED ${sources})
target_include_directories(gpu_simulator PRIVATE "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
weft_compile_in_groups(gpu_simulator)
target_compile_features(gpu_simulator PRIVATE cxx_std_20)
target_compile_options(gpu_simulator PRIVATE -O2 -ffp-contract=off)
set_target_properties(gpu_simulator PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY simulator)
add_custom_command(TARGET gpu_simulator POST_BUILD VERBATIM
  COMMAND "${CMAKE_COMMAND}" -E create_symlink libcuda.so.1 "$<TARGET_FILE_DIR:gpu_simulator>/libcublasLt.so.13")

get_directory_property(gpu_tests TESTS)
list(FILTER gpu_tests INCLUDE REGEX "^gpu_")
add_dependencies(gpu-checks gpu_simulator)
add_dependencies(gpu_tools_test gpu_simulator)
set_property(TEST ${gpu_tests} APPEND PROPERTY ENVIRONMENT_MODIFICATION
  "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpu_simulator>")
if(TARGET devices)
  add_dependencies(devices gpu_simulator)
  add_test(NAME gpu_example COMMAND devices cuda)
  set_property(TEST gpu_example PROPERTY ENVIRONMENT "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:gpu_simulator>")
endif()

# Deferred to the end of the folder, which is where add_python_test is defined.
function(add_gpu_example_tests)
  foreach(example IN ITEMS gpt2 train)
    if(TARGET ${example})
      add_dependencies(${example} gpu_simulator)
      add_python_test(gpu_example_${example} examples/${example}/check_gpu.py ${example})
      set_property(TEST gpu_example_${example} PROPERTY ENVIRONMENT_MODIFICATION
        "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpu_simulator>"
        WEFT_CACHE_DIR=set:off WEFT_CACHE_LIMIT=unset: WEFT_RECORD=unset: WEFT_FALLBACK=unset:)
    endif()
  endforeach()
endfunction()
cmake_language(DEFER CALL add_gpu_example_tests)

target_link_libraries(gpu_driver_test PRIVATE gpu_simulator)
target_include_directories(gpu-checks SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")

# The toolkit is optional. With it, the tests also check the driver's declarations, and assemble the workloads' PTX.
find_program(WEFT_PTXAS ptxas PATHS /usr/local/cuda/bin)
find_path(WEFT_CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include)
if(WEFT_CUDA_INCLUDE_DIR)
  target_include_directories(gpu_driver_test SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE_DIR}")
endif()
if(NOT WEFT_PTXAS)
  message(STATUS "weft: not assembling PTX in the tests: ptxas was not found")
endif()
set_property(SOURCE runtime/gpu/workloads_test.cpp PROPERTY COMPILE_DEFINITIONS "WEFT_PTXAS=\"$<$<BOOL:${WEFT_PTXAS}>:${WEFT_PTXAS}>\"")
include("${PROJECT_SOURCE_DIR}/benchmarks/workloads/workloads.cmake")
target_link_libraries(gpu_workloads_test PRIVATE gpu_simulator bench_workloads)

# cuSOLVER and cuFFT are simulated in a library of their own, which needs LAPACK.
if(TARGET science_on_gpu_test)
  file(GLOB sources CONFIGURE_DEPENDS runtime/gpu/simulator/libraries/*.cpp)
  add_library(gpu_simulated_libraries SHARED ${sources})
  target_include_directories(gpu_simulated_libraries PRIVATE "${PROJECT_SOURCE_DIR}")
  target_include_directories(gpu_simulated_libraries SYSTEM PRIVATE "${LAPACK_INCLUDE_DIR}")
  target_compile_features(gpu_simulated_libraries PRIVATE cxx_std_20)
  target_compile_options(gpu_simulated_libraries PRIVATE -O1)
  target_link_libraries(gpu_simulated_libraries PRIVATE gpu_simulator LAPACK::LAPACK)
  set_target_properties(gpu_simulated_libraries PROPERTIES
    OUTPUT_NAME cusolver SOVERSION 12 CXX_VISIBILITY_PRESET default LIBRARY_OUTPUT_DIRECTORY simulator)
  add_custom_command(TARGET gpu_simulated_libraries POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E create_symlink libcusolver.so.12 "$<TARGET_FILE_DIR:gpu_simulator>/libcufft.so.12")
  foreach(name IN ITEMS on_gpu cufft cusolver simulated_libraries)
    add_dependencies(science_${name}_test gpu_simulated_libraries)
    set_property(TEST science_${name}_test APPEND PROPERTY ENVIRONMENT_MODIFICATION
      "LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:gpu_simulator>")
  endforeach()
  target_link_libraries(science_simulated_libraries_test PRIVATE gpu_simulator)
  if(WEFT_CUDA_INCLUDE_DIR)
    target_include_directories(science_simulated_libraries_test SYSTEM PRIVATE "${WEFT_CUDA_INCLUDE_DIR}")
  endif()
  set_property(SOURCE science/simulated_libraries_test.cpp APPEND PROPERTY COMPILE_DEFINITIONS
    "WEFT_PTXAS=\"$<$<BOOL:${WEFT_PTXAS}>:${WEFT_PTXAS}>\"")
endif()
