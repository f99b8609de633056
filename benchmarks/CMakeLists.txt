find_package(Eigen3 CONFIG REQUIRED)
find_package(xsimd CONFIG REQUIRED)
find_package(xtensor CONFIG REQUIRED)

# The rivals get every advantage that flags can give. This replaces the project's options, which forbid fast-math.
add_library(bench_rivals OBJECT rivals/eigen.cpp rivals/hand_loops.cpp rivals/xtensor.cpp)
set_property(TARGET bench_rivals PROPERTY COMPILE_OPTIONS -O3 -march=native -ffast-math -ffp-contract=fast)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  target_compile_options(bench_rivals PRIVATE -mprefer-vector-width=512 "$<$<CXX_COMPILER_ID:Clang>:-fveclib=libmvec>")
endif()
set_property(SOURCE rivals/hand_loops.cpp PROPERTY COMPILE_OPTIONS -fopenmp)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 20)
  # xtensor 0.24 has partial specialisations that are ambiguous to Clang 19.
  set_property(SOURCE rivals/xtensor.cpp PROPERTY COMPILE_OPTIONS -fno-relaxed-template-template-args -Wno-deprecated)
endif()
target_compile_definitions(bench_rivals PRIVATE XTENSOR_USE_XSIMD)
target_include_directories(bench_rivals PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_rivals PRIVATE Eigen3::Eigen xsimd xtensor)

# As a careful user would build them.
add_library(bench_plain_loops OBJECT loops/plain.cpp)
set_property(TARGET bench_plain_loops PROPERTY COMPILE_OPTIONS -O3 -march=native -ffp-contract=fast -fopenmp)
target_include_directories(bench_plain_loops PUBLIC "${PROJECT_SOURCE_DIR}")

include(workloads/workloads.cmake)
add_library(bench_program OBJECT program/kernel_source.cpp program/limit.cpp program/main.cpp workloads/training.cpp
  "${PROJECT_SOURCE_DIR}/examples/train/adam.cpp" "${PROJECT_SOURCE_DIR}/examples/train/network.cpp")
target_link_libraries(bench_program PUBLIC fmt::fmt bench_workloads ${CMAKE_DL_LIBS})

# One program, linked twice. weft-peers goes to other machines in the GPU bundle, so it has no code for this CPU alone.
add_executable(weft-peers)
target_link_libraries(weft-peers PRIVATE bench_program bench_workloads)

# Linked without -ffast-math, which would flush subnormals to zero in the whole process.
add_executable(weft-bench cliffs/products.cpp
  cliffs/small_statements.cpp cliffs/spellings.cpp loops/programs.cpp program/overheads.cpp
  workloads/operations.cpp)
target_link_libraries(weft-bench PRIVATE bench_program bench_workloads bench_rivals bench_plain_loops)
target_link_options(weft-bench PRIVATE -fopenmp)
# Their time goes into the libraries.
set_property(SOURCE cliffs/products.cpp cliffs/spellings.cpp
  loops/programs.cpp workloads/operations.cpp choices/main.cpp choices/pipelines.cpp
  PROPERTY COMPILE_OPTIONS -O0)

add_executable(weft-choices choices/main.cpp choices/pipelines.cpp)
target_include_directories(weft-choices PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft-choices PRIVATE weft::weft fmt::fmt)
add_dependencies(weft-bench weft-choices)

add_executable(weft-networks EXCLUDE_FROM_ALL networks/main.cpp "${PROJECT_SOURCE_DIR}/examples/classify/resnet.cpp"
  "${PROJECT_SOURCE_DIR}/examples/common/parameters.cpp" "${PROJECT_SOURCE_DIR}/examples/embed/encoder.cpp")
target_include_directories(weft-networks PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(weft-networks PRIVATE weft::weft fmt::fmt nlohmann_json::nlohmann_json)
if(TARGET weft::linalg AND TARGET weft::fft)
  add_executable(weft-science EXCLUDE_FROM_ALL science/main.cpp science/fixed_sizes.cpp)
  set_property(SOURCE science/fixed_sizes.cpp PROPERTY COMPILE_OPTIONS -O3 -march=native -ffp-contract=fast -fopenmp -w)
  target_include_directories(weft-science PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(weft-science PRIVATE weft::weft weft::linalg weft::fft fmt::fmt Eigen3::Eigen)
  target_link_options(weft-science PRIVATE -fopenmp)
endif()
if(TARGET weft::mpi)
  add_executable(weft-cluster EXCLUDE_FROM_ALL mpi/main.cpp mpi/in_weft.cpp mpi/by_hand.cpp)
  set_property(SOURCE mpi/by_hand.cpp PROPERTY COMPILE_OPTIONS -O3 -march=native -ffast-math -ffp-contract=fast)
  target_include_directories(weft-cluster PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(weft-cluster PRIVATE weft::weft weft::mpi fmt::fmt)
endif()
include(deployment/deployment.cmake)
if(TARGET gpu_simulator AND TARGET weft-aot)
  include(gpu/bundle.cmake)
endif()

# For the scripts that compile, link and strip. A list has semicolons between its items.
file(GENERATE OUTPUT toolchain.txt CONTENT "compiler=${CMAKE_CXX_COMPILER}
includes=${PROJECT_SOURCE_DIR}/include;$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>;\
$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>
strip=${CMAKE_STRIP}
aot=$<TARGET_FILE:weft-aot>
runtime=$<TARGET_FILE:weft::runtime>
kmeans=$<$<TARGET_EXISTS:bench_kmeans>:$<TARGET_FILE:bench_kmeans>>
")
