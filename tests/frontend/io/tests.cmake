# What weft-aot does, without its main, so that it can be interrupted like the other writers.
if(TARGET weft-aot)
  add_dependencies(io_interrupted_test weft-aot)
  target_link_libraries(io_interrupted_test PRIVATE "$<FILTER:$<TARGET_OBJECTS:weft-aot>,EXCLUDE,/main\\.cpp\\.o$>")
  set_property(SOURCE frontend/io/interrupted_test.cpp PROPERTY COMPILE_DEFINITIONS WEFT_TEST_HAS_AOT)
endif()
