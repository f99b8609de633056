# The Python that the tests compare weft with. It stands apart, so that it cannot hold back a library of environment.yml.
channels:
  - conda-forge
dependencies:
  - python
  - numpy >=2,<3
  - jax
  - jaxlib * *cpu*
  - ml_dtypes
  - mpmath
  - pillow
  - safetensors
  - scikit-learn
  - scipy
