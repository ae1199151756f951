# The compiler and libraries for a Linux without apt, and for scripts/release. scripts/setup installs them.
name: skiff
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clangxx 23.*
  # The oldest glibc that the programs run on. Each processor uses its own.
  - sysroot_linux-64 2.28.*
  - sysroot_linux-aarch64 2.28.*
  - cmake >=3.25
  - ninja
  - ccache
  - mold
  - patchelf
  - pkgconf
  # These drop calls from one version to the next.
  - libboost-devel 1.91.*
  - libgrpc 1.83.*
  - rocksdb 11.*
  - fmt 12.*
  - spdlog >=1.15
  - cli11 2.*
  - gmock
  - gtest
  - jemalloc
  - libabseil
  - libnghttp2
  - libprotobuf
  - openssl 3.*
  - re2
  - tzdata
  - utfcpp
  - yaml
  - zlib
