skiff_library(kubectl_lite skiff::grpc_client $<TARGET_NAME_IF_EXISTS:skiff_lessons>)
skiff_program(kubectl-lite skiff::kubectl_lite)
skiff_tests(kubectl_lite skiff::kubectl_lite)
