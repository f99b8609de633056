# The same two libraries as archives: weft::runtime_static, and weft::weft_static, which adds the compiler. What they
# depend on stays shared, since SLEEF and oneTBB come in no other form.

function(weft_add_archive target export_name shared)
  add_library(${target} STATIC $<TARGET_OBJECTS:${shared}> ${ARGN})
  add_library(weft::${export_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${export_name} OUTPUT_NAME ${shared} LINKER_LANGUAGE CXX)
  # Hidden, or two plug-ins that each hold a copy would share some of its state, and not the locks that guard it.
  target_link_options(${target} INTERFACE "LINKER:--exclude-libs=lib${shared}.a")
endfunction()

weft_add_archive(weft-runtime-static runtime_static weft-runtime $<TARGET_OBJECTS:weft-cold>)
weft_use_as_runtime(weft-runtime-static static)
target_link_libraries(weft-runtime-static PRIVATE fmt::fmt TBB::tbb ZLIB::ZLIB Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(weft-runtime-static INTERFACE LINKER:-z,nodelete)
set(weft_archives weft-runtime-static)

if(WEFT_RUNTIME_ONLY)
  return()
endif()

weft_add_archive(weft-static weft_static weft $<TARGET_OBJECTS:weft-llvm>)
target_link_libraries(weft-static PUBLIC weft-runtime-static PRIVATE $<BUILD_INTERFACE:LLVM> $<INSTALL_INTERFACE:weft::llvm>)
# Takes the compiler in, even where the runtime comes first on the link line and has already supplied link_compiler.
target_link_options(weft-static INTERFACE LINKER:--undefined=weft_has_compiler)
list(APPEND weft_archives weft-static)
