# The target gpu-bundle. bundle.sh says what it is given.

set(programs gpu-checks weft-peers)
foreach(program IN ITEMS science_cufft_test science_cusolver_test devices gpt2 train)
  if(TARGET ${program})
    list(APPEND programs ${program})
  endif()
endforeach()
list(TRANSFORM programs REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)

add_custom_target(gpu-bundle VERBATIM USES_TERMINAL
  COMMAND "${CMAKE_COMMAND}" -E env "BOOST=$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>"
    "SIMULATOR=$<TARGET_FILE_DIR:gpu_simulator>"
    bash "${CMAKE_CURRENT_LIST_DIR}/bundle.sh" "${PROJECT_BINARY_DIR}/../gpu-bundle" ${files})
add_dependencies(gpu-bundle ${programs} gpu_simulator)
