# The target gpu-bundle. bundle.sh says what it is given.

set(checks gpu_kernels_test gpu_math_test gpu_random_test gpu_storage_test)
set(check_programs "")
set(check_objects "$<TARGET_OBJECTS:test_main>")
foreach(check IN LISTS checks)
  list(APPEND check_programs "$<TARGET_FILE:${check}>")
  list(APPEND check_objects "$<TARGET_OBJECTS:${check}>")
endforeach()

add_custom_target(gpu-bundle VERBATIM USES_TERMINAL COMMAND_EXPAND_LISTS
  COMMAND "${CMAKE_COMMAND}" -E env "CXX=${CMAKE_CXX_COMPILER}" "PYTHON=${WEFT_PYTHON}" "AOT=$<TARGET_FILE:weft-aot>"
    "PEERS=$<TARGET_FILE:weft-peers>" "SIMULATOR=$<TARGET_FILE_DIR:gpu_simulator>"
    bash "${CMAKE_CURRENT_LIST_DIR}/bundle.sh" "${PROJECT_BINARY_DIR}/../gpu-bundle"
    --checks ${check_programs} --check-objects ${check_objects}
    --peer-objects "$<TARGET_OBJECTS:peer_driver>" "$<TARGET_OBJECTS:peer_workloads>"
    --libraries "$<TARGET_FILE:weft-runtime>" "$<TARGET_LINKER_FILE:fmt::fmt>" "${SLEEF_LIBRARY}")
add_dependencies(gpu-bundle ${checks} weft-aot weft-peers gpu_simulator)
