# These examples, most of which the manual quotes, take no arguments and check their own results.
foreach(example IN ITEMS beside_eigen demo guide profiling science)
  if(TARGET ${example})
    add_test(NAME example_${example} COMMAND ${example})
  endif()
endforeach()
