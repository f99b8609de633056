# The long forms of the checks, as a part of ./dev. docs/testing.md says what each covers, and how long it takes.

soak_checks=(math load growth large allocation fuzz aarch64 gradients sizes gpu conda bench programs mpi)

# long_form PROGRAM [ARGUMENT...]
long_form() {
  configure_tests release
  compile release "$1"
  "$build/release/tests/$1" "${@:2}"
}

# long_form_of PROGRAM FILE: for one of the tests that share a program.
long_form_of() { long_form "$1" --source-file="*tests/$2_test.cpp"; }

soak_math() { long_form math_accuracy_test --test-case='a sweep*'; }
soak_growth() { long_form_of cpu-checks hazards/growth; }
soak_large() { long_form_of cpu-checks hazards/index_arithmetic; }
soak_allocation() { long_form faults_allocation_test; }
soak_aarch64() { command_aarch64 "${WEFT_TEST_PROGRAMS:-1000}"; }
soak_programs() { WEFT_TEST_JOBS=$jobs long_form random_programs_test; }

soak_sizes() { WEFT_TEST_PROGRAMS=${WEFT_TEST_PROGRAMS:-2000} long_form_of cpu-checks runtime/changing_sizes; }

soak_load() {
  long_form load_hosts_test
  long_form_of cpu-checks hazards/process
  long_form load_threads_test
  command_threads
}

soak_fuzz() {
  configure_sanitize
  compile sanitize weft-fuzz
  ctest --test-dir "$build/sanitize" --parallel "$jobs" --verbose --tests-regex '^fuzz_'
}

soak_gradients() {
  WEFT_TEST_PROGRAMS=${WEFT_TEST_PROGRAMS:-50000} long_form_of cpu-checks frontend/gradient/random
  WEFT_TEST_PROGRAMS=${WEFT_TEST_PROGRAMS:-1000} long_form_of cpu-checks frontend/gradient/tiled
}

soak_gpu() {
  export WEFT_TEST_PROGRAMS=${WEFT_TEST_PROGRAMS:-10000} LD_LIBRARY_PATH=$build/release/tests/simulator
  local subject
  for subject in random products attention math; do long_form_of gpu-checks "runtime/gpu/$subject"; done
  command_gpu-bundle
}

soak_conda() {
  (
    unset WEFT_TEST_SOAK # The usual form of each test.
    check_with_conda test
  )
  check_with_conda recipe
}

soak_mpi() {
  unset WEFT_TEST_SOAK # The usual form of each test.
  need_packages iproute2 mpich libmpich-dev
  configure_tests release
  compile release mpi-checks mpi_job cavity
  export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  local tests=$build/release/tests scratch
  WEFT_TEST_PROGRAMS=${WEFT_TEST_PROGRAMS:-10000} mpirun.openmpi -n 5 "$tests/mpi-checks" --source-file='*/random_test.cpp'
  unset WEFT_TEST_PROGRAMS
  mpirun.openmpi -n 2 "$tests/mpi_job" large | grep -c '^0 differ$' | grep -qx 2 || fail "an exchange of over 2 GiB went wrong"

  scratch=$build/hosts
  mkdir -p "$scratch"
  "$build/release/examples/cavity" 200 10 "$scratch/alone.npy"
  python3 -B "$root/scripts/delayed_hosts.py" 4 1 "$build/release/examples/cavity" --mpi 200 10 "$scratch/hosts.npy"
  cmp "$scratch/alone.npy" "$scratch/hosts.npy"
  python3 -B "$root/scripts/delayed_hosts.py" 4 1 "$tests/mpi-checks" --source-file='*/values_test.cpp'

  # MPICH's processes spin while they wait, so five of them need as many cores to be quick.
  configure_tests mpich -DMPI_CXX_COMPILER=mpicxx.mpich -DMPIEXEC_EXECUTABLE=/usr/bin/mpiexec.mpich
  compile mpich mpi-checks mpi_job cavity kmeans cluster
  WEFT_TEST_PROGRAMS=100 run_tests mpich --tests-regex '^mpi_'
}

# Each in a shell of its own, which it ends.
soak_bench() {
  (command_bench softmax/weft)
  (command_bench --peers '^softmax$')
  (command_bench --peers --loops mandelbrot)
  (command_bench --peers --networks --rounds 1)
  (command_bench --peers --science --rounds 1)
  (command_bench --peers --gpt2)
  (command_bench --mpi --rounds 1)
}

# soak [CHECK...]: a check that fails does not stop the others.
soak() {
  local check start failed=()
  (($#)) || set -- "${soak_checks[@]}"
  for check; do
    [[ " ${soak_checks[*]} " == *" $check "* ]] || fail "soak takes some of: ${soak_checks[*]}"
  done
  for check; do
    start=$SECONDS
    # Not in a condition, where the check would go on after an error.
    set +e
    (
      set -e
      WEFT_TEST_SOAK=1 "soak_$check"
    )
    (($? == 0)) || failed+=("$check")
    set -e
    say "soak $check took $((SECONDS - start)) s"
  done
  ((${#failed[@]} == 0)) || fail "soak failed: ${failed[*]}"
}
