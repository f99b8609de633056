# WEFT_UNITY: compiles files in groups, so that a template is instantiated once for many of them. unity_groups.py
# chooses the groups, and keeps apart files whose private names would meet.

if(WEFT_UNITY)
  find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
  set(WEFT_UNITY_FILES 16 CACHE STRING "The most files in a group. Large groups build sooner, and small ones rebuild sooner.")
endif()

function(weft_compile_in_groups target)
  if(NOT WEFT_UNITY OR NOT TARGET ${target})
    return()
  endif()
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cpp$")
  # A static link must be able to leave that file out, and take the compiler's function of the same name.
  list(FILTER sources EXCLUDE REGEX "/link_compiler\\.cpp$")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/unity_groups.py")
  execute_process(COMMAND "${Python3_EXECUTABLE}" "${script}" "${PROJECT_SOURCE_DIR}" ${WEFT_UNITY_FILES} ${sources}
    OUTPUT_VARIABLE groups OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  # An edit may add a name, and with it change the groups.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${script}" ${sources})

  string(REPLACE "\n" ";" groups "${groups}")
  foreach(group IN LISTS groups)
    string(REPLACE "|" ";" members "${group}")
    list(GET members 0 first)
    cmake_path(RELATIVE_PATH first BASE_DIRECTORY "${PROJECT_SOURCE_DIR}")
    string(MAKE_C_IDENTIFIER "${first}" name)
    set_source_files_properties(${members} PROPERTIES UNITY_GROUP ${name})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  # GCC takes each file of a group for a header, where a class should not use a type of an anonymous namespace.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>")
endfunction()

foreach(target IN ITEMS weft-runtime weft-cold weft-llvm weft weft-linalg weft-fft weft-mpi)
  weft_compile_in_groups(${target})
endforeach()

if(WEFT_UNITY)
  file(GLOB_RECURSE weft_headers include/*.hpp core/*.hpp graph/*.hpp runtime/*.hpp frontend/*.hpp
    codegen/*.hpp jit/*.hpp linalg/*.hpp fft/*.hpp mpi/*.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${weft_headers})
endif()
