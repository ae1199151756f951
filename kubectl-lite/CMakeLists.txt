skiff_library(kubectl_lite skiff::grpc_client skiff::lessons)
skiff_program(kubectl-lite skiff::kubectl_lite)
skiff_tests(kubectl_lite skiff::kubectl_lite)
