skiff_library(containers skiff::controllers skiff::grpc_client skiff::net skiff_deps::zlib resolv)
skiff_tests(containers skiff::containers)

include(engine/pause/CMakeLists.txt)
