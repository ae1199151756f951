skiff_library(storage skiff::base skiff_deps::rocksdb)
skiff_tests(storage skiff::storage)
add_subdirectory(etcd)
