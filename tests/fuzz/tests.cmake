# weft-fuzz, which needs Clang's libFuzzer and the sanitizers. Other builds only know how to compile it, for clang-tidy.

add_library(fuzz_objects OBJECT EXCLUDE_FROM_ALL fuzz/main.cpp)
target_link_libraries(fuzz_objects PUBLIC test_settings)
if(NOT WEFT_SANITIZE OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  return()
endif()

add_executable(weft-fuzz)
target_link_libraries(weft-fuzz PRIVATE fuzz_objects)
target_link_options(weft-fuzz PRIVATE -fsanitize=fuzzer)

# Only the parsers tell libFuzzer where they have been, which spares the other tests the cost.
set(parsers
  frontend/io/elements frontend/io/load frontend/io/npy_* core/files/reader frontend/io/safetensors_header
  frontend/io/zip_directory frontend/io/zip_member runtime/aot/recording_* graph/spelling graph/verify graph/kinds/*
  frontend/io/csv/* frontend/expression/products/einsum* jit/disk_cache)
list(TRANSFORM parsers REPLACE "^.+$" "${PROJECT_SOURCE_DIR}/\\0.cpp")
file(GLOB parsers ${parsers})
set_property(SOURCE ${parsers} TARGET_DIRECTORY weft-runtime APPEND PROPERTY COMPILE_OPTIONS
  -fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp)

foreach(parser IN ITEMS npy npz safetensors csv recording graph cache einsum)
  add_test(NAME fuzz_${parser} COMMAND weft-fuzz)
  set_tests_properties(fuzz_${parser} PROPERTIES ENVIRONMENT WEFT_TEST_FUZZ=${parser})
endforeach()
