# The workloads, which the GPU tests use too.

include_guard(GLOBAL)
set(sources contraction.cpp elementwise.cpp gpu.cpp indexing.cpp layout.cpp reduction.cpp stencil.cpp workload.cpp)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
add_library(peer_workloads OBJECT ${sources})
target_include_directories(peer_workloads PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(peer_workloads PUBLIC weft::weft)
