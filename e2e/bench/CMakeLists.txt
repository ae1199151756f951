skiff_library(bench skiff::grpc_client skiff::harness skiff::net)
skiff_program(skiff-bench skiff::bench)
skiff_tests(bench skiff::bench)
add_dependencies(bench_test skiff)
