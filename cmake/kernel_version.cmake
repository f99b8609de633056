# Sets weft_kernel_version, which a precompiled object and the runtime must agree on. Between releases the project's
# version stands still, so it also has a hash of the sources that give an object its meaning.

block(PROPAGATE weft_kernel_version)
  file(GLOB sources CONFIGURE_DEPENDS
    include/weft/detail/op.hpp include/weft/dtype.hpp graph/*.?pp graph/kinds/*.?pp
    runtime/plan/plan.hpp runtime/aot/*.hpp
    frontend/function/interface.hpp runtime/plan/gpu_code.?pp graph/math/*.?pp core/process/target.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  set(hashes "")
  foreach(source IN LISTS sources)
    file(SHA256 "${source}" hash)
    string(APPEND hashes "${hash}")
  endforeach()
  string(SHA256 hash "${hashes}")
  string(SUBSTRING "${hash}" 0 8 hash)
  set(weft_kernel_version "${PROJECT_VERSION}+${hash}")
endblock()
