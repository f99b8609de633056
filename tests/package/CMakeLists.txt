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
    message(FATAL_ERROR "As a subproject, weft should build its libraries and nothing else")
  endif()
else()
  find_package(weft 0.1 CONFIG REQUIRED)
endif()

add_link_options(LINKER:--as-needed)

add_executable(with_jit main.cpp use_weft.cpp)
target_link_libraries(with_jit PRIVATE weft::weft)

add_executable(runtime_only main.cpp use_weft.cpp)
target_link_libraries(runtime_only PRIVATE weft::runtime)

add_library(plugin MODULE use_weft.cpp)
target_link_libraries(plugin PRIVATE weft::weft)
add_executable(plugin_host plugin_host.cpp)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})
