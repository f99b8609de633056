# The two shared libraries: weft::runtime, and weft::weft, which adds the compiler.

include(GNUInstallDirs)

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt 9 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(TBB 2021 CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB 1.2.9 REQUIRED)

# SLEEF 3.5 has no CMake package.
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/sleef.cmake")
weft_check_sleef(weft_sleef_problem "${SLEEF_LIBRARY}")
if(weft_sleef_problem)
  message(FATAL_ERROR "${weft_sleef_problem}")
endif()
add_library(weft::sleef UNKNOWN IMPORTED)
set_target_properties(weft::sleef PROPERTIES
  IMPORTED_LOCATION "${SLEEF_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${SLEEF_INCLUDE_DIR}")

# One header. Only some distributions give it a CMake package.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)

# Compiles `target` as a part of either library.
function(weft_compile_for_library target)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${target} PRIVATE fmt::fmt Threads::Threads)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET default)
  target_precompile_headers(${target} PRIVATE
    <algorithm> <atomic> <cmath> <functional> <map> <memory> <numeric> <optional> <ranges> <set> <span> <string>
    <unordered_map> <variant> <vector> <fmt/format.h>)
  # A warm evaluation takes tens of nanoseconds, which calls through the PLT or to __tls_get_addr would show in. With
  # initial-exec, dlopen has about 1.5 KB for thread-local variables, so anything large belongs behind a pointer.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
endfunction()

function(weft_add_library target export_name)
  add_library(${target} SHARED ${ARGN})
  add_library(weft::${export_name} ALIAS ${target})
  weft_compile_for_library(${target})
  set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
  # nodelete: worker threads and thread-local destructors outlive a dlclose.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${exports},-Bsymbolic-functions,-z,nodelete")
  # The build ids are a part of the disk cache's keys.
  target_link_options(${target} PRIVATE LINKER:--build-id=sha1)
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${export_name}
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_DEPENDS "${exports}"
    INSTALL_RPATH "$ORIGIN"
    INSTALL_RPATH_USE_LINK_PATH ON)
endfunction()

# What a program gets by linking the runtime. CMake refuses one that links it both shared and static.
function(weft_use_as_runtime target linkage)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(${target} PUBLIC Boost::headers)
  # Precompiled kernels call SLEEF and libm directly.
  target_link_libraries(${target} INTERFACE "$<BUILD_INTERFACE:${SLEEF_LIBRARY}>" $<INSTALL_INTERFACE:weft::sleef> m)
  set_target_properties(${target} PROPERTIES INTERFACE_WEFT_LINKAGE ${linkage} COMPATIBLE_INTERFACE_STRING WEFT_LINKAGE)
endfunction()

file(GLOB_RECURSE weft_runtime_sources CONFIGURE_DEPENDS core/*.cpp graph/*.cpp runtime/*.cpp frontend/*.cpp)

# Code that runs once for a plan, a file or a report is compiled for size, since every shipped program carries it.
file(GLOB weft_cold_sources CONFIGURE_DEPENDS
  core/devices/*.cpp core/files/*.cpp core/process/cpu_*.cpp core/process/executable_memory.cpp
  core/process/deep_stack.cpp core/process/headroom.cpp core/process/out_of_memory.cpp
  core/process/lasting_site.cpp core/process/settings.cpp core/process/target.cpp core/storage/watch.cpp
  graph/*.cpp graph/complex/*.cpp graph/kinds/*.cpp graph/loops/*.cpp graph/math/*.cpp graph/math/portable/*.cpp
  runtime/aot/*.cpp runtime/dispatch/background.cpp runtime/dispatch/explain.cpp runtime/dispatch/family.cpp
  runtime/dispatch/host_checks.cpp runtime/dispatch/plan_cache.cpp
  runtime/dispatch/loop_results.cpp runtime/dispatch/piecewise.cpp runtime/dispatch/variants.cpp runtime/calls/refusal.cpp
  runtime/gpu/*.cpp runtime/interpreter/interpreter.cpp runtime/interpreter/slabs.cpp runtime/plan/gpu_code.cpp
  runtime/plan/signature_graph.cpp runtime/profile/*.cpp
  frontend/expression/creating/sequence.cpp frontend/expression/dtype_functions.cpp
  frontend/expression/rearranging/diagonals.cpp
  frontend/expression/reducing/compare.cpp frontend/expression/reducing/scan.cpp
  frontend/expression/products/einsum*.cpp frontend/gradient/*_rule*.cpp runtime/interpreter/repeat_step.cpp
  frontend/tape/cut.cpp frontend/tape/leaves.cpp frontend/tape/numbers.cpp frontend/tape/thinning.cpp
  frontend/expression/call.cpp frontend/expression/creating/random.cpp frontend/expression/rearranging/repeating.cpp
  frontend/expression/reducing/histogram.cpp frontend/expression/reducing/norm.cpp frontend/expression/sorting/*.cpp
  frontend/expression/windows/*.cpp frontend/function/*.cpp frontend/gradient/derivative.cpp
  frontend/gradient/placement.cpp frontend/gradient/stored_window.cpp frontend/io/*.cpp frontend/io/csv/outline.cpp
  frontend/io/csv/write.cpp frontend/loops/*.cpp frontend/masked/*.cpp
  frontend/science/*.cpp frontend/tensor/dlpack.cpp)
list(FILTER weft_cold_sources EXCLUDE REGEX "/(index_map|build_version|c_call|function|trace_cache)\\.cpp$")
list(FILTER weft_cold_sources EXCLUDE REGEX
  "/(evaluate|primitives|math/library|limits|peak_loops|meter|session|log|conversion|elements|zip_(member|writer))\\.cpp$")
list(REMOVE_ITEM weft_runtime_sources ${weft_cold_sources})
add_library(weft-cold OBJECT ${weft_cold_sources})
weft_compile_for_library(weft-cold)
target_compile_options(weft-cold PRIVATE $<$<CONFIG:Release>:-Os>)
target_include_directories(weft-cold PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(weft-cold PRIVATE Boost::headers nlohmann_json::nlohmann_json weft::sleef ZLIB::ZLIB)

weft_add_library(weft-runtime runtime ${weft_runtime_sources} $<TARGET_OBJECTS:weft-cold>)
weft_use_as_runtime(weft-runtime shared)
target_include_directories(weft-runtime SYSTEM PRIVATE "${DLPACK_INCLUDE_DIR}")
target_link_libraries(weft-runtime PRIVATE TBB::tbb weft::sleef ${CMAKE_DL_LIBS})
# Not libzip, which would load OpenSSL into every program as it starts.
target_link_libraries(weft-runtime PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
target_compile_definitions(weft-runtime PRIVATE ZLIB_CONST)
# GCC's padding, its inlining of large functions, and its separate cold parts, which have unwind tables of their own, add
# to every shipped program.
target_compile_options(weft-runtime PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-fno-reorder-blocks-and-partition;-fno-inline-functions;-falign-jumps=1>")
# Binding symbols lazily would be most of the time of a first precompiled call.
target_link_options(weft-runtime PRIVATE LINKER:-z,now)
# Packed relocations are 45 KB smaller. An older loader would ignore them.
include(CheckCXXSourceCompiles)
block()
  set(CMAKE_REQUIRED_LINK_OPTIONS LINKER:-z,pack-relative-relocs,--fatal-warnings)
  set(CMAKE_REQUIRED_QUIET ON)
  check_cxx_source_compiles("#include <features.h>\nstatic_assert(__GLIBC_PREREQ(2, 36));\nint main() {}"
    WEFT_CAN_PACK_RELOCATIONS)
endblock()
if(WEFT_CAN_PACK_RELOCATIONS)
  target_link_options(weft-runtime PRIVATE LINKER:-z,pack-relative-relocs)
endif()
# Whoever calls an inline function has a copy of it, so its name need not be exported.
set_target_properties(weft-runtime weft-cold PROPERTIES VISIBILITY_INLINES_HIDDEN ON)
set(weft_libraries weft-runtime)

# ThreadSanitizer cannot see the half of oneTBB that is in its library, and would report races in the half that is in
# its headers. Optimising inlines the atomics, of which the linker might otherwise take another file's checked copies.
set_source_files_properties(core/process/workers.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-sanitize=thread;-O2" SKIP_PRECOMPILE_HEADERS ON)

include("${CMAKE_CURRENT_LIST_DIR}/kernel_version.cmake")
set_source_files_properties(runtime/aot/build_version.cpp PROPERTIES
  COMPILE_DEFINITIONS "WEFT_KERNEL_VERSION=\"${weft_kernel_version}\"" SKIP_PRECOMPILE_HEADERS ON)

if(WEFT_RUNTIME_ONLY)
  return()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/llvm.cmake")

file(GLOB_RECURSE weft_llvm_sources CONFIGURE_DEPENDS codegen/llvm/*.cpp jit/*.cpp)
file(GLOB_RECURSE weft_codegen_sources CONFIGURE_DEPENDS codegen/*.cpp)
file(GLOB weft_aot_sources CONFIGURE_DEPENDS codegen/aot/main.cpp codegen/aot/tool/*.cpp)
list(REMOVE_ITEM weft_codegen_sources ${weft_llvm_sources} ${weft_aot_sources})

# A target of their own, so that no other file can include LLVM.
add_library(weft-llvm OBJECT ${weft_llvm_sources})
weft_compile_for_library(weft-llvm)
target_include_directories(weft-llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_compile_definitions(weft-llvm PRIVATE ${weft_llvm_definitions})
target_link_libraries(weft-llvm PRIVATE weft-runtime)
target_precompile_headers(weft-llvm PRIVATE <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)

# Both libraries define weft::detail::link_compiler, and a program must find this one's, or --as-needed drops the
# compiler. Depending on the runtime is what puts libweft first on the link line.
weft_add_library(weft weft ${weft_codegen_sources} $<TARGET_OBJECTS:weft-llvm>)
target_link_libraries(weft PUBLIC weft-runtime PRIVATE LLVM ${CMAKE_DL_LIBS})
list(APPEND weft_libraries weft)
