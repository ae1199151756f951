skiff_library(server skiff::etcd skiff::apiserver skiff::grpc_front skiff::grpc_client skiff::controllers skiff::dashboard
              skiff::containers skiff::controls skiff::backup skiff::explore)
skiff_program(skiff skiff::server)
skiff_tests(server skiff::server)
