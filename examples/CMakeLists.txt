# Each folder of .cpp files is a program of the same name.

file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cpp)
list(TRANSFORM entries REPLACE "/.*" "" OUTPUT_VARIABLE examples)
list(REMOVE_DUPLICATES examples)
list(REMOVE_ITEM examples c_library beside_eigen common)

find_path(STB_INCLUDE_DIR stb_image.h PATH_SUFFIXES stb)
find_library(STB_LIBRARY stb)
if(NOT STB_INCLUDE_DIR OR NOT STB_LIBRARY)
  message(STATUS "weft: skipping the image and classify examples, which need libstb")
  list(REMOVE_ITEM examples image classify)
endif()
find_path(PCRE2_INCLUDE_DIR pcre2.h)
find_library(PCRE2_LIBRARY pcre2-8)
if(NOT PCRE2_INCLUDE_DIR OR NOT PCRE2_LIBRARY)
  message(STATUS "weft: skipping the gpt2 example, whose tokenizer needs PCRE2")
  list(REMOVE_ITEM examples gpt2)
endif()
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h)
find_library(UTF8PROC_LIBRARY utf8proc)
if(NOT UTF8PROC_INCLUDE_DIR OR NOT UTF8PROC_LIBRARY)
  message(STATUS "weft: skipping the embed example, whose tokenizer needs utf8proc")
  list(REMOVE_ITEM examples embed)
endif()
set_property(DIRECTORY PROPERTY WEFT_CPP_EXAMPLES ${examples})

foreach(example IN LISTS examples)
  file(GLOB sources ${example}/*.cpp)
  # The tests link these objects again, without the compiler.
  add_library(${example}_objects OBJECT ${sources})
  target_link_libraries(${example}_objects PUBLIC weft::weft fmt::fmt)
  add_executable(${example})
  target_link_libraries(${example} PRIVATE ${example}_objects)
endforeach()

add_library(example_models STATIC common/hub.cpp common/parameters.cpp)
target_link_libraries(example_models PUBLIC weft::weft fmt::fmt nlohmann_json::nlohmann_json)
if(TARGET image)
  add_library(example_pictures STATIC common/picture.cpp)
  target_include_directories(example_pictures SYSTEM PRIVATE "${STB_INCLUDE_DIR}")
  target_link_libraries(example_pictures PUBLIC weft::weft fmt::fmt "${STB_LIBRARY}")
  target_link_libraries(image_objects PUBLIC example_pictures)
  target_link_libraries(classify_objects PUBLIC example_pictures example_models)
endif()
if(TARGET gpt2)
  target_include_directories(gpt2_objects SYSTEM PRIVATE "${PCRE2_INCLUDE_DIR}")
  target_link_libraries(gpt2_objects PUBLIC example_models "${PCRE2_LIBRARY}")
endif()
if(TARGET embed)
  target_include_directories(embed_objects SYSTEM PRIVATE "${UTF8PROC_INCLUDE_DIR}")
  target_link_libraries(embed_objects PUBLIC example_models "${UTF8PROC_LIBRARY}")
endif()

# Not called eigen: Eigen's package would take that target for its own, and define nothing in the folders that follow.
find_package(Eigen3 3.4 CONFIG QUIET)
if(TARGET Eigen3::Eigen)
  add_executable(beside_eigen beside_eigen/main.cpp)
  target_link_libraries(beside_eigen PRIVATE weft::weft Eigen3::Eigen)
  # It times nothing, and Eigen's templates are slow to optimise.
  target_compile_options(beside_eigen PRIVATE -O0)
else()
  message(STATUS "weft: skipping the beside_eigen example, which needs Eigen 3.4")
endif()

# c_library is two programs. One writes kernels.a and kernels.h, and the other, in C, calls them.
if(NOT "c_library/generate.cpp" IN_LIST entries)
  return()
endif()
add_executable(c_library_generate c_library/generate.cpp)
target_link_libraries(c_library_generate PRIVATE weft::weft)

set(folder "${CMAKE_CURRENT_BINARY_DIR}/c_library_kernels")
file(MAKE_DIRECTORY "${folder}")
add_custom_command(OUTPUT "${folder}/kernels.a" "${folder}/kernels.h"
  COMMAND "${CMAKE_COMMAND}" -E env --unset=WEFT_RECORD WEFT_CACHE_DIR=off
    $<TARGET_FILE:c_library_generate> "${folder}/kernels"
  DEPENDS c_library_generate
  VERBATIM)

add_executable(c_library c_library/main.c "${folder}/kernels.h")
target_include_directories(c_library PRIVATE "${folder}")
target_link_libraries(c_library PRIVATE "${folder}/kernels.a" weft::runtime)
target_compile_options(c_library PRIVATE -Wpedantic)
set_target_properties(c_library PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
if(WEFT_SANITIZE)
  # Only the C++ driver links the part of the sanitizers that weft's libraries need.
  set_target_properties(c_library PROPERTIES LINKER_LANGUAGE CXX)
endif()
