skiff_library(grpc_front skiff::apiserver skiff::grpc_client skiff::net)
skiff_tests(grpc_front skiff::grpc_front)
