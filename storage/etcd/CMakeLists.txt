skiff_library(etcd skiff::storage skiff_deps::grpc)
skiff_generate(skiff_etcd GRPC)

skiff_tests(etcd skiff::etcd)
if(SKIFF_TESTS)
  skiff_compile(etcd_test ../testing/model_check.cc ../testing/store_suite.cc ../testing/workload.cc)
endif()
