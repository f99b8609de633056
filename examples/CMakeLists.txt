# Each folder of .cpp files is a program of the same name.

file(GLOB entries CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" */*.cpp)
list(TRANSFORM entries REPLACE "/.*" "" OUTPUT_VARIABLE examples)
list(REMOVE_DUPLICATES examples)

foreach(example IN LISTS examples)
  file(GLOB sources ${example}/*.cpp)
  add_executable(${example} ${sources})
  target_link_libraries(${example} PRIVATE weft::weft fmt::fmt)
endforeach()
