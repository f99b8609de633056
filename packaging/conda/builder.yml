# What builds recipe.yaml.
channels:
  - conda-forge
dependencies:
  - rattler-build
