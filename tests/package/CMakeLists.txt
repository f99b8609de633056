# An outside project. It finds an installed weft, or fetches the commit WEFT_GIT_TAG from WEFT_GIT_URL.

cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES CXX)

if(WEFT_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(weft GIT_REPOSITORY "${WEFT_GIT_URL}" GIT_TAG "${WEFT_GIT_TAG}")
  # Settings that a parent may well have, and that must not change weft.
  set(BUILD_TESTING ON)
  block()
    string(APPEND CMAKE_CXX_FLAGS " -ffast-math -fvisibility=hidden")
    FetchContent_MakeAvailable(weft)
  endblock()
  if(TARGET test_main OR TARGET demo OR TARGET weft-bench)
    message(FATAL_ERROR "As a subproject, weft should build its libraries, weft-aot and nothing else")
  endif()
elseif(IS_STATIC)
  find_package(weft 0.1 CONFIG REQUIRED COMPONENTS static)
else()
  find_package(weft 0.1 CONFIG REQUIRED COMPONENTS linalg fft)
endif()

if(IS_STATIC)
  set(suffix _static)
  set(keyword STATIC)
endif()

add_link_options(LINKER:--as-needed)

add_library(main OBJECT main.cpp)
add_library(use_weft OBJECT use_weft.cpp)
target_link_libraries(use_weft PRIVATE weft::runtime${suffix})
set_target_properties(use_weft PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_executable(with_jit $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:use_weft>)
target_link_libraries(with_jit PRIVATE weft::weft${suffix})

add_executable(runtime_only $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:use_weft>)
target_link_libraries(runtime_only PRIVATE weft::runtime${suffix})

# These two have no static form.
if(NOT IS_STATIC)
  add_executable(science science.cpp)
  target_link_libraries(science PRIVATE weft::linalg weft::fft weft::weft)
endif()

# Only a project that asks for this needs MPI's own development files.
if(USES_MPI)
  find_package(weft 0.1 CONFIG REQUIRED COMPONENTS mpi)
  add_executable(cluster cluster.cpp)
  target_link_libraries(cluster PRIVATE weft::mpi weft::weft)
endif()

# check.sh records with_jit, and configures again with the recording.
if(RECORDING)
  add_executable(precompiled $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:use_weft>)
  weft_precompile(precompiled ${keyword} MANIFEST "${RECORDING}")

  # With the plain signature, which cannot be mixed with the other, and after weft::runtime.
  add_executable(precompiled_with_jit $<TARGET_OBJECTS:main> $<TARGET_OBJECTS:use_weft>)
  weft_precompile(precompiled_with_jit ${keyword} MANIFEST "${RECORDING}" "${RECORDING}")
  target_link_libraries(precompiled_with_jit weft::weft${suffix})

  add_library(precompiled_plugin MODULE $<TARGET_OBJECTS:use_weft>)
  weft_precompile(precompiled_plugin ${keyword} MANIFEST "${RECORDING}")
endif()

add_library(plugin MODULE $<TARGET_OBJECTS:use_weft>)
target_link_libraries(plugin PRIVATE weft::weft${suffix})
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})

if(MIXES_LINKAGES)
  target_link_libraries(with_jit PRIVATE weft::runtime)
endif()
