include(workloads.cmake)

add_library(peer_driver OBJECT main.cpp measure.cpp training.cpp
  "${PROJECT_SOURCE_DIR}/examples/train/adam.cpp" "${PROJECT_SOURCE_DIR}/examples/train/network.cpp")
target_link_libraries(peer_driver PUBLIC fmt::fmt peer_workloads)

add_executable(weft-peers)
target_link_libraries(weft-peers PRIVATE peer_driver peer_workloads)
