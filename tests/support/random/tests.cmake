# The loops over the elements of random programs, which unlike other test code are worth optimising.
add_library(random_memory STATIC support/random/memory.cpp)
target_include_directories(random_memory PRIVATE "${PROJECT_SOURCE_DIR}")
target_compile_options(random_memory PRIVATE -O2)
target_link_libraries(random_memory PRIVATE weft::weft)
target_link_libraries(test_settings INTERFACE random_memory)

# It compiles the programs that it prints.
get_target_property(boost_includes Boost::headers INTERFACE_INCLUDE_DIRECTORIES)
list(GET boost_includes 0 boost_include)
set_property(SOURCE random_programs_test.cpp PROPERTY COMPILE_DEFINITIONS
  "WEFT_CXX=\"${CMAKE_CXX_COMPILER}\"" "WEFT_BOOST_INCLUDE=\"${boost_include}\"")

# The programs that it prints and loads must find its Call, and not register a second of that name.
set_target_properties(random_programs_test PROPERTIES ENABLE_EXPORTS ON)
