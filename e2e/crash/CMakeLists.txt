# Tests that run the real program, found in ../bin, as several processes, and kill them.
skiff_tests(crash skiff::bench skiff::containers)
skiff_compile(crash_test ${PROJECT_SOURCE_DIR}/storage/etcd/testing/etcd_cluster.cc)
add_dependencies(crash_test skiff)
