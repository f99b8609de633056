#!/usr/bin/env bash
# Usage: check_deb.sh DEBS SCRATCH
# Installs the packages that packaging/deb.sh left in DEBS, builds and runs an outside project, and removes them again.
# It needs root or sudo, and the Debian packages g++, cmake, ninja-build and pkg-config. SCRATCH is emptied first.
set -euo pipefail

fail() {
  echo "deb: $*" >&2
  exit 1
}

(($# == 2)) || fail "usage: check_deb.sh DEBS SCRATCH"
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
debs=$(realpath "$1")
scratch=$(realpath -m "$2")
unset LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH CXX WEFT_BACKEND WEFT_RECORD WEFT_FALLBACK
export WEFT_CACHE_DIR=off LC_ALL=C

runtime_deb=$(ls "$debs"/libweft-runtime[0-9]*.deb)
jit_deb=$(ls "$debs"/libweft[0-9]*.deb)
linalg_deb=$(ls "$debs"/libweft-linalg[0-9]*.deb)
fft_deb=$(ls "$debs"/libweft-fft[0-9]*.deb)
mpi_deb=$(ls "$debs"/libweft-mpi[0-9]*.deb)
development_deb=$(ls "$debs"/libweft-dev_*.deb)
runtime=$(dpkg-deb --field "$runtime_deb" Package)
jit=$(dpkg-deb --field "$jit_deb" Package)
linalg=$(dpkg-deb --field "$linalg_deb" Package)
fft=$(dpkg-deb --field "$fft_deb" Package)
mpi=$(dpkg-deb --field "$mpi_deb" Package)
development=$(dpkg-deb --field "$development_deb" Package)

as_root=()
((EUID == 0)) || as_root=(sudo)
apt_get() {
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 \
    -o DPkg::Lock::Timeout=120 -o APT::Sandbox::User=root "$@" >&2
}
is_installed() { [[ $(dpkg-query -W -f='${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }
purge() {
  local package known=()
  for package; do ! dpkg-query -s "$package" &>/dev/null || known+=("$package"); done
  ((${#known[@]} == 0)) || apt_get purge "${known[@]}"
}

# expect OUTPUT PROGRAM
expect() {
  local output
  output=$("$2") || fail "$2 failed: $output"
  [[ $output == "$1" ]] || fail "$2 should have said '$1', but said '$output'"
  echo "deb: ${2#"$scratch/"}: $output"
}

# The packages, and all that installing them on a bare system brings.
closure_of() {
  apt-cache depends --recurse --important --installed "$@" | sed -n 's/^\([^ <:]*\).*/\1/p' | sort -u
}

# check_provided PACKAGE... <FILES: those packages bring every file. This machine has much else, so that a build which
# merely succeeds here would prove nothing about their dependencies.
check_provided() {
  local file provided missing
  provided=$(dpkg-query --listfiles $(closure_of "$@" | installed_names) | in_real_folders | sort -u)
  missing=$(grep -vF -e "$scratch/" -e "$here/" | while read -r file; do
    echo "$file"
    [[ ! -L $file ]] || realpath "$file"
  done | in_real_folders | sort -u | comm -23 - <(echo "$provided"))
  [[ -z $missing ]] || fail "$* should depend on the packages of: $missing"
}

# Keeps the names of installed packages, each with its architecture.
installed_names() {
  join - <(dpkg-query -W -f='${Package} ${db:Status-Status} ${binary:Package}\n' | sort) |
    awk '$2 == "installed" { print $3 }'
}

# Gives each path one spelling, since /lib may be a link to /usr/lib, and tools print paths with .. in them.
in_real_folders() {
  local paths
  paths=$(grep '^/.') || fail "there are no files to check"
  paste -d / <(xargs -d '\n' dirname <<<"$paths" | xargs -d '\n' realpath -m) <(sed 's|.*/||' <<<"$paths")
}

loaded_by() { ldd "$@" | sed -n 's/.* => \(.*\) (0x.*/\1/p'; }

check_cmake_project() {
  local folder=$scratch/cmake linkage
  for linkage in static shared; do
    local options=(-S "$here" -B "$folder" -G Ninja --log-level=WARNING -DRECORDING="$scratch/app.weft"
      -DIS_STATIC="$([[ $linkage == static ]] && echo ON || echo OFF)")
    # With /bin first, CMake finds the package through the link /lib.
    PATH=/bin:$PATH cmake "${options[@]}" >/dev/null
    cmake --build "$folder" --target with_jit runtime_only precompiled >&2
    expect compiled "$folder/with_jit"
    expect interpreted "$folder/runtime_only"
    WEFT_FALLBACK=error expect precompiled "$folder/precompiled"
    # The package files that CMake found, and the libraries that it linked.
    {
      sed -n 's/^[A-Za-z_]*_DIR:PATH=\(\/.*\)/\1/p' "$folder/CMakeCache.txt"
      ninja -C "$folder" -t commands with_jit | grep -oE '/[^ ,]*\.(a|so[.0-9]*)( |$)' | tr -d ' '
    } | check_provided "$development" g++
  done
}

check_pkg_config() {
  local folder=$scratch/pkg-config flags source package
  mkdir -p "$folder"
  read -ra flags < <(pkg-config --cflags weft)
  for source in main use_weft; do c++ -std=c++20 "${flags[@]}" -MD -c "$here/$source.cpp" -o "$folder/$source.o"; done
  tr ' ' '\n' <"$folder/use_weft.d" | check_provided "$development" g++

  for package in weft weft-static weft-runtime weft-runtime-static; do
    read -ra flags < <(pkg-config --libs $package)
    local objects=("$folder/main.o" "$folder/use_weft.o") outcome=compiled
    if [[ $package == weft-runtime* ]]; then
      objects+=("$folder/kernels.o") outcome=precompiled
    fi
    c++ "${objects[@]}" "${flags[@]}" -Wl,--trace -o "$folder/$package" | check_provided "$development" g++
    WEFT_RECORD=$scratch/app.weft expect $outcome "$folder/$package"
    [[ -f $folder/kernels.o ]] || weft-aot --quiet "$scratch/app.weft" -o "$folder/kernels.o"
  done
}

for package in "$runtime" "$jit" "$linalg" "$fft" "$mpi" "$development"; do
  ! is_installed "$package" || fail "$package is installed, and this check would remove it"
done
rm -rf "$scratch"
mkdir -p "$scratch"
trap 'purge "$development" "$linalg" "$fft" "$mpi" "$jit" "$runtime"' EXIT

apt_get install "$runtime_deb"
! closure_of "$runtime" | grep -E 'llvm|-dev$' || fail "$runtime brings LLVM or development files"
apt_get install "$jit_deb"
closure_of "$jit" | grep '^libllvm' >/dev/null || fail "$jit does not bring LLVM"
! closure_of "$jit" | grep -E -- '-dev$|blas|fftw|libopenmpi' || fail "$jit brings development files, a BLAS, FFTW or MPI"
apt_get install "$linalg_deb" "$fft_deb" "$mpi_deb" "$development_deb"
! closure_of "$development" | grep -E '^llvm' || fail "$development brings LLVM's tools or headers"

check_pkg_config
check_cmake_project
cmake "$scratch/cmake" -DUSES_MPI=ON >/dev/null
cmake --build "$scratch/cmake" --target science cluster >&2
loaded_by /usr/bin/weft-aot | check_provided "$development"

purge "$development"
expect compiled "$scratch/cmake/with_jit"
loaded_by "$scratch/cmake/with_jit" | check_provided "$jit"
expect compiled "$scratch/cmake/science"
expect compiled "$scratch/cmake/cluster"

purge "$linalg" "$fft" "$mpi" "$jit"
WEFT_FALLBACK=error expect precompiled "$scratch/cmake/precompiled"
WEFT_FALLBACK=error expect precompiled "$scratch/pkg-config/weft-runtime"
loaded_by "$scratch/cmake/precompiled" | check_provided "$runtime"

echo "deb: passed"
