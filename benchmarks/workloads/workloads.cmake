# The workloads, which the GPU tests use too. They register themselves, so a program must link the objects directly.

include_guard(GLOBAL)
set(sources contraction.cpp elementwise.cpp indexing.cpp layout.cpp reduction.cpp stencil.cpp workload.cpp)
list(TRANSFORM sources PREPEND "${CMAKE_CURRENT_LIST_DIR}/")
add_library(bench_workloads OBJECT ${sources})
target_include_directories(bench_workloads PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_workloads PUBLIC weft::weft)
