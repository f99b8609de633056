add_executable(weft-peers main.cpp measure.cpp
  contraction.cpp elementwise.cpp indexing.cpp layout.cpp reduction.cpp stencil.cpp training.cpp
  "${PROJECT_SOURCE_DIR}/examples/train/adam.cpp" "${PROJECT_SOURCE_DIR}/examples/train/network.cpp")
target_include_directories(weft-peers PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft-peers PRIVATE fmt::fmt weft::weft)
