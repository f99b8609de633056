# The target gpu-bundle. bundle.sh says what it is given.

# The tests that any driver can run, as one program.
get_directory_property(checks DIRECTORY "${PROJECT_SOURCE_DIR}/tests" BUILDSYSTEM_TARGETS)
list(FILTER checks INCLUDE REGEX "^gpu_.*_test$")
list(REMOVE_ITEM checks gpu_driver_test gpu_tools_test gpu_workloads_test)
list(TRANSFORM checks REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_executable(gpu-checks EXCLUDE_FROM_ALL ${objects})
set_target_properties(gpu-checks PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(gpu-checks PRIVATE test_main test_settings)
add_dependencies(gpu-checks ${checks})

set(programs gpu-checks weft-peers)
foreach(example IN ITEMS devices gpt2 train)
  if(TARGET ${example})
    list(APPEND programs ${example})
  endif()
endforeach()
list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)

add_custom_target(gpu-bundle VERBATIM USES_TERMINAL
  COMMAND "${CMAKE_COMMAND}" -E env "BOOST=$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>"
    "SIMULATOR=$<TARGET_FILE_DIR:gpu_simulator>"
    bash "${CMAKE_CURRENT_LIST_DIR}/bundle.sh" "${PROJECT_BINARY_DIR}/../gpu-bundle" ${files})
add_dependencies(gpu-bundle ${programs} gpu_simulator)
