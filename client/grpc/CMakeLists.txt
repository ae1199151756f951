skiff_library(grpc_client skiff::client skiff::rpc skiff_deps::grpc)
skiff_tests(grpc_client skiff::grpc_client)
