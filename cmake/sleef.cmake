# weft's own build and its installed package both include this.

# Sets `result` to the reason why weft cannot use that SLEEF library, or to nothing. It reads the names in the file,
# which needs no compiler and is right whatever header lies beside it.
function(weft_check_sleef result library)
  set(${result} "" PARENT_SCOPE)
  foreach(name IN ITEMS Sleef_cinz_tanf1_u35purec Sleef_finz_tanf1_u35purecfma)
    file(STRINGS "${library}" found REGEX "${name}" LIMIT_COUNT 1)
    if(found STREQUAL "")
      string(CONCAT reason
        "weft needs SLEEF 3, from 3.5 on (on Debian: libsleef-dev; on conda-forge: sleef=3). ${library} lacks ${name}: "
        "SLEEF 4 drops the cinz_ and finz_ functions, and with them the forms without FMA that x86-64-v2 calls. "
        "Set SLEEF_LIBRARY to the library of a SLEEF 3.")
      set(${result} "${reason}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()
