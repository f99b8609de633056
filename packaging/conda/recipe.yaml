# The package of this working tree, for rattler-build.

package:
  name: weft
  version: 0.1.0  # As in include/weft/version.hpp, to which the test below holds it.

source:
  path: ../..

build:
  number: 0
  skip: not linux
  script:
    - >-
      cmake -S . -B build/conda -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_INSTALL_PREFIX="${PREFIX}"
      -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_TESTING=OFF -DWEFT_BUILD_EXAMPLES=OFF -DWEFT_UNITY=ON -DWEFT_UNITY_FILES=48
      -DWEFT_MPI=OFF -DCMAKE_PREFIX_PATH="${PREFIX}" -DPython3_EXECUTABLE="${BUILD_PREFIX}/bin/python"
    - cmake --build build/conda --parallel "${CPU_COUNT}"
    - cmake --install build/conda --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ stdlib('c') }}
    - cmake
    - ninja
    - python
  host:
    - cli11
    - dlpack
    - fftw
    - fmt
    - libboost-devel
    - llvmdev 22.*
    - nlohmann_json
    - openblas
    - sleef >=3.5,<4
    - tbb-devel
    - zlib
  run:
    # The headers include Boost.Hana, and the CMake package asks for Boost's.
    - libboost-devel
    # llvmdev does not pass this on to the packages that are built with it.
    - libllvm22
  run_exports:
    # A precompiled object runs only with the version that made it.
    - ${{ pin_subpackage('weft', upper_bound='x.x.x') }}

tests:
  - requirements:
      run:
        - gxx
        - cmake
        - ninja
        - pkg-config
    files:
      source:
        - tests/package/smallest/
    script:
      - export WEFT_CACHE_DIR=off
      - pkg-config --exact-version="${PKG_VERSION}" weft weft-linalg weft-fft
      - cmake -S tests/package/smallest -B app -G Ninja -DCMAKE_PREFIX_PATH="${PREFIX}"
      - cmake --build app
      - test "$(WEFT_RECORD=app.weft app/app)" = "[14. 77.]"
      - cmake app -DRECORDING="${PWD}/app.weft"
      - cmake --build app
      - test "$(WEFT_FALLBACK=error app/shipped)" = "[14. 77.]"

about:
  summary: C++20 tensor expressions, fused and compiled at run time
