# Machines that are not like the one that builds: an older CPU, no executable memory, and SLEEF 4.

add_executable(deploy_forbid_code deploy/forbid_code.cpp)
target_include_directories(deploy_forbid_code PRIVATE "${PROJECT_SOURCE_DIR}")
add_deploy_test(no_executable_memory no_executable_memory.sh deploy_probe)
set_property(TEST deploy_too_old_cpu deploy_no_executable_memory APPEND PROPERTY ENVIRONMENT
  "TEST_C_LIBRARY=$<TARGET_FILE:c_library>" "TEST_FORBID_CODE=$<TARGET_FILE:deploy_forbid_code>")

add_test(NAME deploy_sleef4
  COMMAND bash "${CMAKE_CURRENT_LIST_DIR}/sleef4.sh" "${CMAKE_COMMAND}" "${CMAKE_CXX_COMPILER}" "${PROJECT_BINARY_DIR}"
    -G "${CMAKE_GENERATOR}" "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}")
