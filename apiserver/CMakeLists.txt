skiff_library(apiserver skiff::client skiff::storage skiff::net skiff::cel)
skiff_tests(apiserver skiff::apiserver)

add_subdirectory(grpc)
