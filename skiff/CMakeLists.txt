skiff_library(server skiff::etcd skiff::apiserver skiff::grpc_front skiff::grpc_client skiff::controllers skiff::dashboard
              skiff::containers skiff::controls skiff::backup skiff::explore)
skiff_program(skiff skiff::server)
# With glibc's, malloc and free take over a quarter of a rollout's CPU. The libraries leave the choice to their users.
if(NOT SKIFF_SANITIZE)
  target_link_libraries(skiff PRIVATE skiff_deps::jemalloc)
endif()
skiff_tests(server skiff::server)
