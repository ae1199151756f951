skiff_library(containers skiff::client skiff::net skiff_deps::zlib)
skiff_tests(containers skiff::containers)

include(anchor/CMakeLists.txt)
