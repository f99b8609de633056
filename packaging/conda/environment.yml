# What builds weft and its tests: the newest of each that weft accepts.
channels:
  - conda-forge
dependencies:
  - gcc
  - gxx
  - cmake
  - ninja
  - pkg-config
  - python  # For WEFT_UNITY.
  - cli11
  - dlpack
  - fftw
  - fmt
  - libboost-devel
  - llvmdev <23
  - nlohmann_json
  - openblas
  - sleef <4
  - tbb-devel
  - zlib
  # For the tests and examples.
  - doctest
  - eigen 3.4.*
  - mpfr
  - pcre2
  - libutf8proc
