# The commands lint and format, as a part of ./dev.

# Sets cpp_files and python_files from the arguments, or from the whole tree if there are none.
select_files() {
  local file files
  if (($#)); then
    mapfile -t files < <(realpath --relative-to="$root" "$@")
  else
    mapfile -t files < <(cd "$root" &&
      find include core graph runtime frontend codegen jit linalg fft mpi tests benchmarks examples cmake scripts -type f | sort)
  fi
  cpp_files=() python_files=()
  for file in "${files[@]}"; do
    case $file in
      *.cpp | *.hpp | *.c) cpp_files+=("$file") ;;
      *.py) python_files+=("$file") ;;
    esac
  done
}

lint_cpp() {
  local packages=("${library_packages[@]}" "${test_packages[@]}" "${bench_packages[@]}" clang-22 clang-tidy-22) versions
  need_packages "${packages[@]}" clang-format-19
  clang-format-19 --dry-run --Werror "$@" || failed+=(clang-format)
  # Version 22 passes over system headers and precompiled ones, which more than halves the time. The public headers are
  # precompiled for the tests only.
  configure_tests lint -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 -DWEFT_BUILD_BENCHMARKS=ON \
    -DWEFT_UNITY=OFF -DCMAKE_CXX_COMPILER_LAUNCHER=
  compile lint build.ninja # Takes in the files that were added since.
  # They stand for the system's headers. Without them, no earlier result can be trusted.
  versions=$(dpkg-query -W "${packages[@]}" 2>/dev/null) || versions=$(date)
  PYTHONPATH=$root/cmake python3 -B "$root/scripts/tidy.py" --build "$build/lint" --jobs "$jobs" \
    --versions "$versions" --passed "${XDG_CACHE_HOME:-$HOME/.cache}/weft-dev/tidy" "$@" || failed+=(clang-tidy)
}

lint_python() {
  need_requirements "${test_requirements[@]}" "$ruff_requirement" "$mypy_requirement"
  "$venv/bin/ruff" format --no-cache --check "$@" || failed+=("ruff format")
  "$venv/bin/ruff" check --no-cache "$@" || failed+=("ruff check")
  # A folder at a time: each holds scripts that import their neighbours by bare name.
  local folder
  while read -r folder; do
    [[ $folder != tests* ]] || continue
    MYPYPATH=$root/cmake "$venv/bin/mypy" --cache-dir "$build/mypy" "$folder"/*.py || failed+=("mypy in $folder")
  done < <(dirname "$@" | sort -u)
}

command_lint() {
  local failed=()
  select_files "$@"
  cd "$root"
  ((${#cpp_files[@]} == 0)) || one_at_a_time lint lint_cpp "${cpp_files[@]}"
  ((${#python_files[@]} == 0)) || lint_python "${python_files[@]}"
  ((${#failed[@]} == 0)) || fail "lint failed:$(printf ' [%s]' "${failed[@]}")"
  say "lint passed"
}

command_format() {
  select_files "$@"
  cd "$root"
  if ((${#cpp_files[@]})); then
    need_packages clang-format-19
    clang-format-19 -i "${cpp_files[@]}"
  fi
  if ((${#python_files[@]})); then
    need_requirements "$ruff_requirement"
    "$venv/bin/ruff" check --no-cache --quiet --select I --fix "${python_files[@]}"
    "$venv/bin/ruff" format --no-cache "${python_files[@]}"
  fi
}
