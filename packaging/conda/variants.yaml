# What recipe.yaml's stdlib('c') stands for: the oldest glibc that the package runs with.
c_stdlib:
  - sysroot
c_stdlib_version:
  - "2.34"
