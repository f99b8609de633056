foreach(program IN ITEMS cpu-checks math_accuracy_test)
  target_link_libraries(${program} PRIVATE "${MPFR_LIBRARY}" weft::sleef)
endforeach()

# The long form of the sweep visits 2^32 inputs for each function.
target_sources(math_accuracy_test PRIVATE graph/math/sweep.cpp)
set_source_files_properties(graph/math/sweep.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)
