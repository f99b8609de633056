# The programs and precompiled kernels that deployment.py measures. Building weft-bench builds them all.

# Runs a program that is to be recorded, without the disk cache of whoever builds it.
set(record "${CMAKE_COMMAND}" -E env WEFT_CACHE_DIR=off)
set(folder "${CMAKE_CURRENT_BINARY_DIR}")

add_library(bench_first_call OBJECT deployment/first_call.cpp)
target_link_libraries(bench_first_call PRIVATE fmt::fmt weft::runtime)
add_executable(weft-first-call $<TARGET_OBJECTS:bench_first_call>)
target_link_libraries(weft-first-call PRIVATE fmt::fmt weft::weft)
add_custom_command(OUTPUT "${folder}/first_call.weft"
  COMMAND "${CMAKE_COMMAND}" -E rm -f first_call.weft
  COMMAND ${record} WEFT_RECORD=first_call.weft $<TARGET_FILE:weft-first-call> triad > first_call.log
  COMMAND ${record} WEFT_RECORD=first_call.weft $<TARGET_FILE:weft-first-call> softmax > first_call.log
  DEPENDS weft-first-call
  VERBATIM)
add_executable(weft-first-call-precompiled $<TARGET_OBJECTS:bench_first_call>)
target_link_libraries(weft-first-call-precompiled PRIVATE fmt::fmt)
weft_precompile(weft-first-call-precompiled MANIFEST "${folder}/first_call.weft")

add_dependencies(weft-bench weft-aot weft-first-call weft-first-call-precompiled)

if(NOT TARGET kmeans)
  return()
endif()
add_executable(bench_write_points deployment/write_points.cpp)
target_link_libraries(bench_write_points PRIVATE weft::runtime)
add_custom_command(OUTPUT "${folder}/kmeans.weft"
  COMMAND "${CMAKE_COMMAND}" -E rm -f kmeans.weft
  COMMAND bench_write_points points.npy
  COMMAND ${record} WEFT_RECORD=kmeans.weft $<TARGET_FILE:kmeans> points.npy 10 labels.npy > kmeans.log
  DEPENDS bench_write_points kmeans
  VERBATIM)
add_executable(bench_kmeans $<TARGET_OBJECTS:kmeans_objects>)
target_link_libraries(bench_kmeans PRIVATE example_one_process fmt::fmt)
weft_precompile(bench_kmeans MANIFEST "${folder}/kmeans.weft")
add_dependencies(weft-bench bench_kmeans)
