skiff_library(server skiff::apiserver skiff::grpc_front skiff::grpc_client $<TARGET_NAME_IF_EXISTS:skiff_controllers>
              $<TARGET_NAME_IF_EXISTS:skiff_dashboard> $<TARGET_NAME_IF_EXISTS:skiff_containers>
              $<TARGET_NAME_IF_EXISTS:skiff_etcd>)
skiff_program(skiff skiff::server)
skiff_tests(server skiff::server)
