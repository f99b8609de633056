# Run by CTest. Passes if `compiler` refuses `source` with the message that its first line, "// expect: REGEX", gives.

file(READ "${source}" text)
if(NOT text MATCHES "^// expect: ([^\n]+)\n")
  message(FATAL_ERROR "${source} must start with \"// expect: REGEX\"")
endif()
set(expected "${CMAKE_MATCH_1}")

# Without the quoted source lines, which could match in place of a message.
if(compiler_id STREQUAL "GNU")
  set(plain -fno-diagnostics-show-caret)
else()
  set(plain -fno-caret-diagnostics)
endif()
list(TRANSFORM includes PREPEND -I)
execute_process(COMMAND "${compiler}" -std=c++20 -fsyntax-only ${plain} ${includes} "${source}"
  RESULT_VARIABLE failed ERROR_VARIABLE errors)

if(NOT failed)
  message(FATAL_ERROR "${source} compiled, but should fail with: ${expected}")
elseif(NOT errors MATCHES "${expected}")
  message(NOTICE "${errors}")
  message(FATAL_ERROR "${source} failed without saying: ${expected}")
endif()
